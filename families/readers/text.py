"""From the bytes of a text file to its text. An encoding is declared or it is UTF-8, and it is never guessed."""

import codecs
import re
from collections.abc import Iterator

import webencodings

from families.family import FamilyError
from families.remedies import Option


def decode(data: bytes, name: object, option: str | None = None, own: str | None = None) -> str:
    """A byte order mark decides, or else the file's `own` declaration, or else it is UTF-8.

    `option` is the encoding that the user named, or None where that does not apply. One option covers all of a
    family's files, so it is only for those that cannot be read otherwise.
    """
    advice = "Save the file as UTF-8." if option is None else "Save the file as UTF-8, or name its encoding."
    remedies = [] if option is None else [Option("encoding", "windows-1252")]
    label = own or "UTF-8"
    try:
        text: str = webencodings.decode(data, webencodings.lookup(label) or _python_encoding(label), "strict")[0]
        # Zero bytes and escapes are valid UTF-8, so these encodings come this far.
        if "\0" in text[:2]:
            problem = f"{name}, line 1: it starts with a zero byte, as UTF-16 or UTF-32 does. {advice}"
        elif (escape := text.find("\x1b$")) >= 0:
            line = len(text[: escape + 1].splitlines())
            problem = f"{name}, line {line}: it has an escape sequence of ISO-2022, such as iso-2022-jp. {advice}"
        else:
            return text.lstrip("\ufeff")
    except LookupError:
        problem = f"{name}: there is no encoding {label!r}. Some are utf-8, windows-1250 and cp850."
    except UnicodeDecodeError as error:
        line, byte = len(error.object[: error.start + 1].splitlines()), error.object[error.start]
        read_as = label if error.encoding == "charmap" else error.encoding.upper()
        problem = f"{name}, line {line}: the text is not {read_as}, since it has the byte 0x{byte:02X}. {advice}"
    if option:
        return decode(data, name, "", option)
    raise FamilyError(problem, *remedies)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> Iterator[str]:
    """With their ends, and without a copy of the whole. Not splitlines(), which also splits at other characters."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def unfenced(text: str) -> str:
    """Without the code fence that a copy from a chat brings along. Line numbers stay as they were."""
    fenced = re.fullmatch(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def codec_named(label: str) -> str:
    return str((webencodings.lookup(label) or _python_encoding(label)).codec_info.name)


def _python_encoding(label: str) -> webencodings.Encoding:
    """The web's list lacks cp850, in which Excel saves "CSV (MS-DOS)"."""
    "".encode(label)  # refuses a codec that is not for text, such as zlib
    return webencodings.Encoding(label, codecs.lookup(label))
