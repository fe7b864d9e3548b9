"""Equations on one line, from Office's own markup (OMML) or OpenDocument's (MathML): (a+b)/2, x², √(x+1)."""

import re
from collections.abc import Iterable

from knowledge.readers.office.package import Element, attribute, is_on
from knowledge.readers.scripts import subscript, superscript

_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d]+|\([^()]*\)")
_FRACTION = "\0"  # stands on both sides of a fraction until its neighbours are known


def office_equation(element: Element) -> str:
    return _joined(map(_office_part, element))


def _office_part(node: Element) -> str:
    def part(name: str) -> str:
        return _joined(map(_office_part, node.findall(name)))

    def setting(name: str, default: str = "") -> str:
        return attribute(node.find(f"{node.tag}Pr/{name}"), default=default)

    match node.tag:
        case "t":
            return node.text or ""
        case "r" if any(is_on(node.find(f"rPr/{name}")) for name in ("strike", "dstrike", "vanish")):
            return ""
        case "del" | "moveFrom":
            return ""
        case "f" if setting("type") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripted("", part("sub"), part("sup")) + part("e")
        case "rad":
            return _root(part("e"), part("deg"))
        case "d":
            inside = setting("sepChr", "|").join(map(office_equation, node.findall("e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "nary":
            return f"{_scripted(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "func":
            return part("fName") + (part("e") if part("e").startswith("(") else f"({part('e')})")
        case "limLow":
            return _scripted(part("e"), part("lim"), "")
        case "limUpp":
            return _scripted(part("e"), "", part("lim"))
        case "acc" | "bar":
            return _grouped(part("e")) + setting("chr", "\u0302" if node.tag == "acc" else "\u0305")
        case "m":
            return _rows(map(office_equation, row.findall("e")) for row in node.findall("mr"))
        case "eqArr" | "oMathPara":
            return "; ".join(filter(None, map(office_equation, node))).replace("&", "")
    return "".join(map(_office_part, node))


def mathml_equation(element: Element) -> str:
    return _joined([_mathml_part(element)])


def _mathml_part(node: Element) -> str:
    if node.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if node.tag in ("mi", "mn", "mo", "mtext", "ms"):
        return node.text or ""
    if node.tag == "mtable":
        return _rows(map(mathml_equation, row) for row in node)
    parts = list(map(_mathml_part, node))
    first, second, third = (_joined([part]) for part in [*parts, "", "", ""][:3])
    match node.tag:
        case "mfrac":
            return _fraction(first, second)
        case "msup" | "mover":
            return _scripted(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripted(first, second, third)
        case "msqrt":
            return _root(_joined(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return node.get("open", "(") + ", ".join(parts) + node.get("close", ")")
    return "".join(parts)


def _joined(parts: Iterable[str]) -> str:
    """A fraction keeps its distance from a term beside it: 1 3/4 is not 13/4, nor (1/2) x 1/2x."""
    line = re.sub(rf"(?<=\w){_FRACTION}+(?=[\w(])|(?<=\)){_FRACTION}+(?=\w)", " ", "".join(parts))
    return line.replace(_FRACTION, "")


def _grouped(term: str) -> str:
    return term if len(term) < 2 or _ONE_TERM.fullmatch(term) else f"({term})"


def _fraction(above: str, below: str) -> str:
    return f"{_FRACTION}{_grouped(above)}/{_grouped(below)}{_FRACTION}"


def _scripted(base: str, lowered: str, raised: str) -> str:
    # Editors hang a power on a whole run such as "y=2x", but a fraction under a power needs brackets.
    scripts = subscript(lowered) + superscript(raised)
    return (_grouped(base) if "/" in base else base) + scripts + (_FRACTION if scripts[-1:].isascii() else "")


def _root(inside: str, degree: str) -> str:
    return f"{_FRACTION}{superscript(degree)}√{_grouped(inside)}{_FRACTION}"


def _rows(rows: Iterable[Iterable[str]]) -> str:
    return "; ".join(", ".join(cells) for cells in rows)
