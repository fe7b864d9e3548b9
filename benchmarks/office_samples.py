"""The sections of `reader_samples` as Office and OpenDocument files and records, and ways to damage them."""

import csv
import io
import json
import random
import zipfile
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import lxml.etree

_SCHEMAS = "http://schemas.openxmlformats.org"
_OOXML = (
    f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" xmlns:a="{_SCHEMAS}/drawingml/2006/main" '
    f'xmlns:p="{_SCHEMAS}/presentationml/2006/main" xmlns="{_SCHEMAS}/spreadsheetml/2006/main" '
    f'xmlns:r="{_SCHEMAS}/officeDocument/2006/relationships"'
)
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "style", "draw", "presentation")
)
_COLUMNS = ("Item", "Amount")
_VALUES = (
    "",
    "0",
    "1",
    "-1",
    "9",
    "99999999999",
    "true",
    "none",
    "x",
    "A1:XFD9",
    "ZZZZ9",
    "1e999",
    "%9",
    "0.0,%;[<",
)

Sections = Any  # of reader_samples.Section; that module imports this one


def _each(template: str, texts: Iterable[str]) -> str:
    return "".join(template.format(escape(text)) for text in texts)


def _table(row: str, cell: str, rows: Iterable[Iterable[str]]) -> str:
    return "".join(row.format(_each(cell, cells)) for cells in [_COLUMNS, *rows])


def _archive(members: Mapping[str, str | bytes]) -> bytes:
    """Not compressed, so that a file's size is that of its markup."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name, text in members.items():
            file.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def _package(root: str, content: str, parts: Mapping[str, tuple[str, str]]) -> bytes:
    """`parts` gives for each id the root and content of a part, whose relationship is the id's letters."""

    def links(names: Iterable[str]) -> str:
        kind = f"{_SCHEMAS}/officeDocument/2006/relationships/"
        each = (
            f'<Relationship Id="{n}" Type="{kind}{n.rstrip("0123456789")}" Target="{n}.xml"/>' for n in names
        )
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'

    members = {
        f"{name}.xml": f"<{tag} {_OOXML}>{xml}</{tag}>"
        for name, (tag, xml) in {"officeDocument": (root, content), **parts}.items()
    }
    return _archive(
        members | {"_rels/.rels": links(["officeDocument"]), "_rels/officeDocument.xml.rels": links(parts)}
    )


def word(sections: Sections) -> bytes:
    def styled(name: str) -> str:
        return f'<w:p><w:pPr><w:pStyle w:val="{name}"/></w:pPr><w:r><w:t>{{}}</w:t></w:r></w:p>'

    struck = (
        "<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>999</w:t>"
        "</w:r><w:ins><w:r><w:t>{}</w:t></w:r></w:ins></w:p>"
    )
    cell = f'<w:tc><w:tcPr><w:gridSpan w:val="1"/></w:tcPr>{styled("Normal")}</w:tc>'
    body = "".join(
        _each(styled("Heading"), [one.heading])
        + _each(struck, [one.paragraph])
        + _each(styled("Step"), one.steps)
        + _each(styled("Code"), [one.command])
        + _each(styled("Normal"), [one.term, one.description])
        + f"<w:tbl>{_table('<w:tr>{}</w:tr>', cell, one.rows)}</w:tbl>"
        for one in sections
    )
    styles = (
        '<w:style w:styleId="Heading"><w:name w:val="heading 1"/><w:basedOn w:val="Step"/>'
        '<w:pPr><w:numPr><w:numId w:val="0"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="Step"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    )
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0">'
        '<w:start w:val="1"/><w:numFmt w:val="upperRoman"/>'
        '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    parts = {"styles": ("w:styles", styles), "numbering": ("w:numbering", numbering)}
    return _package("w:document", f"<w:body>{body}</w:body>", parts)


def slides(sections: Sections) -> bytes:
    line = '<a:p><a:r><a:rPr baseline="0"/><a:t>{}</a:t></a:r></a:p>'
    step = (
        '<a:p><a:pPr lvl="1"><a:buAutoNum type="arabicPeriod" startAt="1"/>'
        "</a:pPr><a:r><a:t>{}</a:t></a:r></a:p>"
    )
    cell = f'<a:tc rowSpan="1" gridSpan="1"><a:txBody>{line}</a:txBody></a:tc>'
    parts = {}
    for number, one in enumerate(sections):
        text = (
            _each(line, [one.paragraph])
            + _each(step, one.steps)
            + _each(line, [one.command, one.term, one.description])
        )
        shapes = (
            '<p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr>'
            f"<p:txBody>{_each(line, [one.heading])}</p:txBody>"
            f"</p:sp><p:sp><p:txBody>{text}</p:txBody></p:sp>"
            f"<p:graphicFrame><a:graphic><a:graphicData><a:tbl>{_table('<a:tr>{}</a:tr>', cell, one.rows)}"
            "</a:tbl></a:graphicData></a:graphic></p:graphicFrame>"
        )
        parts[f"slide{number}"] = "p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"
    listed = _each('<p:sldId r:id="{}"/>', parts)
    return _package("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>", parts)


def _rows(sections: Sections) -> list[tuple[str, str]]:
    """A grid has no other structure, so every text becomes a cell."""
    return [
        row
        for one in sections
        for row in (*((text, "none") for text in one.texts()[: -2 * len(one.rows)]), *one.rows)
    ]


def workbook(sections: Sections) -> bytes:
    rows = [_COLUMNS, *_rows(sections)]
    cells = "".join(
        f'<row r="{n}"><c r="A{n}" t="s"><v>{n - 1}</v></c><c r="B{n}'
        f'" t="inlineStr"><is><t>{escape(amount)}</t></is></c>'
        + (f'<c r="C{n}" s="1"><v>0.{n % 9}1</v></c></row>' if n > 1 else '<c t="str"><v>Share</v></c></row>')
        for n, (_, amount) in enumerate(rows, 1)
    )
    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="0%"/>'
        '</numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs>'
    )
    parts = {
        "worksheet": (
            "worksheet",
            f'<sheetData>{cells}</sheetData><mergeCells><mergeCell ref="C2:C3"/></mergeCells>',
        ),
        "sharedStrings": ("sst", _each("<si><t>{}</t></si>", (item for item, _ in rows))),
        "styles": ("styleSheet", styles),
    }
    return _package("workbook", '<sheets><sheet name="Stock" r:id="worksheet"/></sheets>', parts)


def _open_document(kind: str, body: str) -> bytes:
    styles = (
        '<style:style style:name="cut" style:family="text">'
        '<style:text-properties style:text-line-through-style="solid"/>'
        '</style:style><text:list-style style:name="steps"><text:list-level-style-number text:level="1" '
        'style:num-format="1" style:num-suffix="." text:start-value="1" '
        'text:display-levels="1"/></text:list-style>'
    )
    content = (
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    )
    return _archive({"content.xml": f"<office:document-content {_ODF}>{content}</office:document-content>"})


def _open_table(rows: Iterable[Iterable[str]]) -> str:
    cell = '<table:table-cell table:number-rows-spanned="1"><text:p>{}</text:p></table:table-cell>'
    row = '<table:table-row table:number-rows-repeated="1">{}</table:table-row>'
    return (
        f'<table:table table:name="Stock"><table:table-column table:number-columns-repeated="2"/>'
        f"{_table(row, cell, rows)}</table:table>"
    )


def _open_section(one: Any) -> str:
    steps = _each("<text:list-item><text:p>{}</text:p></text:list-item>", one.steps)
    return (
        _each(
            '<text:p>{}<text:s text:c="1"/><text:span text:style-name="cut">999</text:span></text:p>',
            [one.paragraph],
        )
        + f'<text:list text:style-name="steps">{steps}</text:list>'
        + _each("<text:p>{}</text:p>", [one.command, one.term, one.description])
        + _open_table(one.rows)
    )


def open_text(sections: Sections) -> bytes:
    heading = '<text:h text:outline-level="1">{}</text:h>'
    return _open_document(
        "text", "".join(_each(heading, [one.heading]) + _open_section(one) for one in sections)
    )


def open_slides(sections: Sections) -> bytes:
    title = (
        '<draw:frame presentation:class="title"><draw:text-box>'
        "<text:p>{}</text:p></draw:text-box></draw:frame>"
    )
    pages = (
        f"<draw:page>{_each(title, [one.heading])}<draw:frame>{_open_section(one)}</draw:frame></draw:page>"
        for one in sections
    )
    return _open_document("presentation", "".join(pages))


def open_sheets(sections: Sections) -> bytes:
    return _open_document("spreadsheet", _open_table(_rows(sections)))


def delimited(separator: str) -> Callable[[Sections], bytes]:
    def write(sections: Sections) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([_COLUMNS, *_rows(sections)])
        return text.getvalue().encode()

    return write


def json_array(sections: Sections) -> bytes:
    return json.dumps(
        {"stock": [dict(zip(_COLUMNS, row, strict=True)) for row in _rows(sections)]}, indent=1
    ).encode()


def json_lines(sections: Sections) -> bytes:
    return "\n".join(json.dumps(dict(zip(_COLUMNS, row, strict=True))) for row in _rows(sections)).encode()


def mutate_markup(content: bytes, chance: random.Random) -> bytes:
    """Damage an archive's XML but leave it well-formed, since damaged bytes never get past the parser."""
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        members = {name: file.read(name) for name in file.namelist()}
    names = [name for name, data in members.items() if name.endswith((".xml", ".rels")) and data]
    (name,) = chance.choices(names, [len(members[name]) ** 0.5 for name in names])
    root = lxml.etree.fromstring(members[name])
    elements = list(root.iter("*"))
    for _ in range(chance.choice((1, 2, 4, 12))):
        element, other, change = chance.choice(elements), chance.choice(elements), chance.randrange(6)
        if change < 2 and (keys := [*element.attrib, *other.attrib]):
            element.set(chance.choice(keys), chance.choice(_VALUES))
        elif change == 2:
            element.text = chance.choice(_VALUES)
        elif change == 3:
            element.tag = other.tag
        elif change == 4 and element not in (other, *other.iterancestors()):
            other.append(element)
        elif element.getparent() is not None:
            element.getparent().remove(element)
    return _archive(members | {name: lxml.etree.tostring(root)})
