"""An equation of Word or PowerPoint as one line of text."""

from collections.abc import Callable
from typing import Any

from families.readers.notation import bracketed, fraction, lowered, raised

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def structure(element: Any, text_of: Callable[[Any], str]) -> str | None:
    """None for an element whose text is that of its children in turn."""
    if not str(element.tag).startswith(M):
        return None
    tag = element.tag.removeprefix(M)

    def part(name: str) -> str:
        return "".join(map(text_of, element.findall(M + name)))

    def setting(name: str, default: str) -> str:
        stated = element.find(f"{M}{tag}Pr/{M}{name}")
        return default if stated is None else str(stated.get(M + "val", ""))

    match tag:
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            base = part("e")
            return (bracketed(base) if "/" in base else base) + lowered(part("sub")) + raised(part("sup"))
        case "sPre":
            return lowered(part("sub")) + raised(part("sup")) + part("e")
        case "rad":
            degree = part("deg")
            return f"{bracketed(part('e'))}^(1/{bracketed(degree)})" if degree else f"√{bracketed(part('e'))}"
        case "d":
            members = setting("sepChr", "|").join(map(text_of, element.findall(M + "e")))
            return setting("begChr", "(") + members + setting("endChr", ")")
        case "nary":
            return f"{setting('chr', '∫')}{lowered(part('sub'))}{raised(part('sup'))} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + (lowered if tag == "limLow" else raised)(part("lim"))
        case "bar" | "acc":
            return part("e") + ("\u0305" if tag == "bar" else setting("chr", "\u0302"))
        case "m":
            return f"[{'; '.join(map(text_of, element.findall(M + 'mr')))}]"
        case "mr" | "eqArr":
            return (", " if tag == "mr" else "; ").join(map(text_of, element.findall(M + "e")))
        case "oMathPara":
            return "\n".join(map(text_of, element.findall(M + "oMath")))
    return None
