"""The files that a case attaches, as the texts and images that a model is shown."""

from families.readers.attachments.attacher import Attacher
from families.readers.attachments.documents import read_attachment

__all__ = ["Attacher", "read_attachment"]
