"""Office and OpenDocument files written from their XML, and what the readers make of them."""

import io
import zipfile

from knowledge.documents import ReadContext
from knowledge.readers import read_documents

SCHEMAS = "http://schemas.openxmlformats.org"
OOXML = " ".join(
    f'xmlns:{prefix}="{SCHEMAS}/{name}"'
    for prefix, name in {
        "w": "wordprocessingml/2006/main",
        "r": "officeDocument/2006/relationships",
        "m": "officeDocument/2006/math",
        "a": "drawingml/2006/main",
        "d": "drawingml/2006/diagram",
        "mc": "markup-compatibility/2006",
    }.items()
)
ODF = 'xmlns:xlink="http://www.w3.org/1999/xlink" ' + " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "style", "draw", "presentation", "meta")
)


def archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return content.getvalue()


def saved(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def rewritten(content, change):
    """An archive with `change` applied to the text of each XML member."""
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        members = {name: file.read(name) for name in file.namelist()}
    is_xml = (".xml", ".rels")
    return archive(
        {name: change(data.decode()) if name.endswith(is_xml) else data for name, data in members.items()}
    )


def strict(content):
    """The same file in the namespaces of ISO 29500 Strict."""
    return rewritten(
        content,
        lambda text: (
            text.replace(f"{SCHEMAS}/package", "\0")
            .replace(SCHEMAS, "http://purl.oclc.org/ooxml")
            .replace("\0", f"{SCHEMAS}/package")
            .replace("/2006/main", "/main")
            .replace("officeDocument/2006", "officeDocument")
        ),
    )


def relationships(targets):
    links = "".join(
        f'<Relationship Id="{kind}" Type="{SCHEMAS}'
        f'/officeDocument/2006/relationships/{kind}" Target="{part}"/>'
        for kind, part in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def word_file(body, chunk=None, **parts):
    """Each part is named by its relationship, which is also its id. `chunk` is (name, content)."""
    members = {f"word/{kind}.xml": f"<w:{kind} {OOXML}>{xml}</w:{kind}>" for kind, xml in parts.items()}
    targets = {kind: f"{kind}.xml" for kind in parts}
    if chunk:
        members[f"word/{chunk[0]}"], targets["aFChunk"] = chunk[1], chunk[0]
    return archive(
        members
        | {
            "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": relationships(targets),
            "word/document.xml": f"<w:document {OOXML}><w:body>{body}</w:body></w:document>",
        }
    )


def open_file(kind, body, automatic="", styles="", others=None):
    content = (
        f"<office:automatic-styles>{automatic}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    )
    return archive(
        {
            "content.xml": f"<office:document-content {ODF}>{content}</office:document-content>",
            "styles.xml": f"<office:document-styles {ODF}><office:styles>"
            f"{styles}</office:styles></office:document-styles>",
        }
        | (others or {})
    )


class Read:
    """All that reading a file gives."""

    def __init__(self, path, content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reading = ReadContext()
        self.documents = list(read_documents(path, reading))
        self.blocks = [block for document in self.documents for block in document.blocks]
        self.texts = [block.text for block in self.blocks]
        self.kinds = [(block.kind, block.text) for block in self.blocks]
        self.notes = " ".join(reading.warnings + reading.failures)
