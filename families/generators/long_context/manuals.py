"""The bundled documents: Perl's manuals, by Larry Wall and others, under the Artistic License or the GPL."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from families.family import FamilyError
from families.generators.long_context.document import Document
from families.generators.options import Package
from families.readers.files import read_toml

PERL = Package(
    name="perl",
    version="5.44.0",
    build="1_h7cc23a3_perl5",
    subdir="linux-64",
    sha256="43afad1c27c24ccc40d98461ab7e1648ccac876421a8783167861ae19c4edc83",
)


def read_manuals(fetch: Callable[[Package], Path]) -> tuple[Document, ...]:
    return _read(fetch(PERL))


@cache
def _read(package: Path) -> tuple[Document, ...]:
    folder = package / "lib/perl5/core_perl/pod"
    try:
        return tuple(
            Document(name, (folder / f"{name}.pod").read_bytes().decode().strip(), tokens)
            for name, tokens in read_toml(Path(__file__).with_name("manuals.toml")).items()
        )
    except (OSError, UnicodeDecodeError) as error:
        raise FamilyError(f"{package} is damaged: {error}. Delete that folder, and it is fetched again.") from None
