"""E-mail, saved singly or in a mailbox: a document for each message, and for each of its attachments."""

import contextlib
import dataclasses
import email.errors
import email.parser
import email.policy
import email.utils
import mailbox
import re
import tempfile
from collections.abc import Iterator
from email.header import decode_header, make_header
from email.message import Message
from pathlib import Path

from knowledge import readers
from knowledge.documents import MAX_NOTES_PER_SOURCE, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.decoding import decode, decode_stated, known_encoding
from knowledge.readers.markup import add_tree, parse_html
from knowledge.readers.outline import Outline

_MAX_FORWARDS = 10
_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    if readers.extension(path) == ".eml":
        message = _parse(path.read_bytes())
        if not any(name in message for name in _SHOWN_HEADERS):
            raise UserError("is not an e-mail message: it has no sender, date or subject")
        yield from _documents(message, "message", reading)
        return
    with contextlib.closing(mailbox.mbox(path, create=False)) as box:
        if not len(box) and path.stat().st_size:
            raise UserError("is not a mailbox: no line opens with 'From '")
        for number, key in enumerate(box.iterkeys(), 1):
            try:
                with box.get_file(key) as file:
                    content = file.read(readers.MAX_MESSAGE_BYTES + 1)
                if len(content) > readers.MAX_MESSAGE_BYTES:
                    raise UserError(f"is over the limit of {readers.MAX_MESSAGE_BYTES / 1e6:.0f} MB")
                message = _parse(re.sub(rb"(?m)^>(>*From )", rb"\1", content))
                yield from _documents(message, f"message {number}", reading)
            except UserError as error:
                reading.fail(f"message {number} {error}")


def _warn(reading: ReadContext, message: str) -> None:
    if len(reading.warnings) < MAX_NOTES_PER_SOURCE:
        reading.warnings.append(message)
    elif len(reading.warnings) == MAX_NOTES_PER_SOURCE:
        reading.warnings.append("has more attachments that were not read in full")


def _parse(content: bytes) -> Message:
    # The newer policies are several times slower, and raise on the malformed headers that old mail has.
    return email.parser.BytesParser(policy=email.policy.compat32).parsebytes(
        content.lstrip(b"\xef\xbb\xbf\r\n")
    )


def _documents(message: Message, location: str, reading: ReadContext, depth: int = 0) -> Iterator[Document]:
    if message.get_content_type() in _ENCRYPTED:
        raise UserError("is encrypted; save a decrypted copy")
    if depth > _MAX_FORWARDS:
        raise UserError(f"has messages nested more than {_MAX_FORWARDS} deep")
    raw = {name.title(): value for name, value in message.raw_items()}
    headers = {name: text for name in _SHOWN_HEADERS if (text := _header_text(raw.get(name, "")))}
    outline = Outline(location)
    for name, text in headers.items():
        outline.paragraph(f"{name}: {text}")
    attachments = [part for part in _shown_parts(message) if not _add_body(outline, part, reading)]
    metadata = {"author": headers.get("From", ""), "to": headers.get("To", "")}
    document = Document(
        outline.blocks(), headers.get("Subject", "(no subject)"), _day(headers.get("Date", ""))
    )
    document.url, document.metadata = reading.url, {name: text for name, text in metadata.items() if text}
    yield document
    for part in attachments:
        name = _header_text(part.get_filename() or "") or part.get_content_type()
        try:
            yield from _attached(part, name, document, location, reading, depth)
        except readers.UnsupportedFile:
            _warn(reading, f"{location}: its attachment {name} is of a kind that is not read")
        except UserError as error:
            reading.fail(f"{location}: its attachment {name} {error}")


def _header_text(raw: str) -> str:
    text = (
        " ".join(decode(raw.encode(errors="surrogateescape")).split())
        if not raw.isascii()
        else " ".join(raw.split())
    )
    with contextlib.suppress(email.errors.MessageError, LookupError, ValueError):
        return " ".join(str(make_header(decode_header(text))).split())
    return text


def _day(date: str) -> str | None:
    """The day as its sender saw it."""
    with contextlib.suppress(ValueError, OverflowError):
        return email.utils.parsedate_to_datetime(date).date().isoformat()
    return None


def _shown_parts(part: Message) -> Iterator[Message]:
    """The bodies and attachments. Of alternatives, mail programs show the last that they can."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        is_decoration = (
            part.get_content_maintype() == "image" and part.get_content_disposition() != "attachment"
        )
        if part.get_content_type() not in _SIGNATURES and not is_decoration:
            yield part
        return
    children = [child for child in part.get_payload() if isinstance(child, Message)]
    if part.get_content_subtype() == "alternative":
        children = [
            child
            for child in children
            if child.is_multipart() or (_is_body(child) and _content(child).strip())
        ][-1:]
    for child in children:
        yield from _shown_parts(child)


def _is_body(part: Message) -> bool:
    is_text = (
        part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    )
    return is_text and part.get_content_disposition() != "attachment" and not part.get_filename()


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _add_body(outline: Outline, part: Message, reading: ReadContext) -> bool:
    """Add a part if it is the message's own text, and say whether it was."""
    if not _is_body(part):
        return False
    charset = part.get_content_charset()
    # Mail programs write "us-ascii" over anything.
    text = decode_stated(
        _content(part), reading.options.encoding if charset in (None, "us-ascii") else charset
    )
    if part.get_content_subtype() == "html":
        add_tree(outline, parse_html(text))
    elif str(part.get_param("format", "")).lower() == "flowed":  # RFC 3676
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        outline.add("text", re.sub(r"(?<!\n--) \n(?=.)[> ]*", joint, text).strip())
    else:
        outline.add("text", text.strip())
    return True


def _attached(
    part: Message, name: str, message: Document, location: str, reading: ReadContext, depth: int
) -> Iterator[Document]:
    if part.get_content_type() == "message/rfc822" or readers.extension(name) == ".eml":
        inner = part.get_payload(0) if part.is_multipart() else _parse(_content(part))
        assert isinstance(inner, Message)
        yield from _documents(inner, f"{location}, forwarded", reading, depth + 1)
        return
    if not readers.is_supported(name) or readers.reader_for(name).module == "mail":
        raise readers.UnsupportedFile(name)
    options = dataclasses.replace(
        reading.options, encoding=known_encoding(part.get_content_charset()), text_field=None
    )
    own = ReadContext(options)
    with tempfile.TemporaryDirectory(prefix="groundchat-") as folder:
        stem = re.sub(r"[^\w -]", "_", Path(name).stem)[:60] or "attachment"
        path = Path(folder, stem + readers.extension(name))
        readers.check_size(path, path.write_bytes(_content(part)))
        for document in readers.read_documents(path, own):
            blocks = [
                block._replace(location=f"{location}, {name} {block.location}".strip(), first_line=None)
                for block in document.blocks
            ]
            yield Document(
                blocks, document.title or name, document.date or message.date, metadata=document.metadata
            )
    for note in own.failure_messages():
        reading.fail(f"{location}: its attachment {name} {note}")
    for note in own.warnings:
        _warn(reading, f"{location}: its attachment {name} {note}")
