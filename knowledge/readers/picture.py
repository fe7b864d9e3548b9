"""Pictures of text: scans, screenshots and photographs of pages."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import HOW_TO_GET_OCR, UnsupportedFile, has_ocr, layout, ocr

MAX_PIXELS = 80_000_000
MAX_PAGES = 2_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_MIN_SIDE = 200  # pixels; in a folder, anything smaller is an icon
_MIN_CHARACTERS = 30  # in a folder, anything less is a sign or a logo
_PHRASE = re.compile(r"[^\W\d]{2}\S* \S+ \S*[^\W\d]{2}|[\u3000-\u9fff]{6}")  # rather than only labels


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    if not has_ocr():
        raise UnsupportedFile(f"is a picture; to read its text, {HOW_TO_GET_OCR}")
    with _open(path) as file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        if count > MAX_PAGES:
            raise UserError(f"has {count:,} pages, over the limit of {MAX_PAGES:,}; split it")
        if not reading.named and count == 1 and not _shows_text(path):
            raise UnsupportedFile("is a picture without text")
        pages = []
        for index in range(count):
            reading.report_progress(f"page {index + 1} of {count} (OCR)")
            file.seek(index)
            pages.append(ocr.read_page(_as_shown(file, ocr.READING_PIXELS), index + 1))
    text = "\n".join(span.text for page in pages for span in page.spans)
    if not (text if reading.named else len(text) >= _MIN_CHARACTERS and _PHRASE.search(text)):
        raise UnsupportedFile("is a picture without text")
    document = layout.document_from(pages, reading)
    document.title = document.title or path.stem
    document.metadata = {"pages": str(count)}
    yield document


def _open(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise _too_large() from None
    except Image.UnidentifiedImageError:
        raise UserError("is damaged, or is not a picture") from None


def _too_large() -> UserError:
    return UserError(f"is over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down")


def _shows_text(path: Path) -> bool:
    with _open(path) as file:
        return max(file.size) >= _MIN_SIDE and ocr.shows_text(_as_shown(file, ocr.GLANCE_PIXELS))


def _as_shown(file: Image.Image, pixels: int) -> Image.Image:
    """Upright, and on white where it is transparent."""
    shrink = max(1, max(file.size) // pixels)
    file.draft("RGB", (max(1, file.width // shrink), max(1, file.height // shrink)))  # JPEG decodes less
    if file.width * file.height > MAX_PIXELS:
        raise _too_large()
    picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda value: value / 256)
    picture = ocr.scaled(picture.convert("RGBA" if picture.has_transparency_data else "RGB"), pixels)
    if picture.mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture
