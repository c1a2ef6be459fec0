"""The files that a case attaches, as the texts and images that a model is shown."""

from families.attachments.documents import read_attachment
from families.attachments.placing import Attacher

__all__ = ["Attacher", "read_attachment"]
