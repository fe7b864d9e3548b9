"""Drawing a page of a PDF, and finding a quote on it.

This runs in a worker process: pdfium is not thread-safe, and an ingest may hold it for minutes.
"""

import base64
import contextlib
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_WIDTH, _MAX_HEIGHT = 1300, 2600  # pixels
_ANCHOR = 14  # so many letters in a row are taken to be part of the quote, not chance


def prepare() -> None:
    """Load the libraries, so that the first citation opens as quickly as the next."""
    import pypdfium2  # noqa: F401
    from PIL import Image

    Image.preinit()


def draw_page(path: Path, cited_page: int, quote: str, wanted_page: int | None = None) -> dict[str, Any]:
    """The page as a picture, with the quote's boxes as fractions of it: left, top, width, height."""
    import pypdfium2

    with contextlib.closing(pypdfium2.PdfDocument(path)) as file:
        file.init_forms()
        # A paragraph is cited by the page on which it begins, and its quote may stand on the next.
        near = range(cited_page, min(cited_page + 1, len(file)) + 1)
        runs = {number: list(_runs(file[number - 1].get_textpage(), quote)) for number in near}
        best = max(runs, key=lambda each: sum(length for _, length in runs[each]), default=1)
        number = min(max(wanted_page or best, 1), len(file))
        page = file[number - 1]
        width, height = page.get_size()
        bitmap = page.render(min(_WIDTH / width, _MAX_HEIGHT / height))
        picture = io.BytesIO()
        bitmap.to_pil().save(picture, "JPEG", quality=88)
        is_whole_elsewhere = number != best and len(runs.get(best, ())) == 1 and _is_whole(runs[best], quote)
        return {
            "number": number,
            "count": len(file),
            "width": bitmap.width,
            "height": bitmap.height,
            "picture": f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}",
            "boxes": [] if is_whole_elsewhere else list(_boxes(page, bitmap, runs.get(number, []))),
        }


def _is_whole(runs: list[tuple[int, int]], quote: str) -> bool:
    return runs[0][1] >= len(_letters(quote))


def _letters(text: str) -> str:
    """What survives hyphenation, ligatures, accents and line breaks."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _runs(text_page: Any, quote: str) -> Iterator[tuple[int, int]]:
    """The first character and length of each stretch of the page that spells a part of the quote."""
    from pypdfium2 import raw

    codes = (raw.FPDFText_GetUnicode(text_page, index) for index in range(text_page.count_chars()))
    spelt = [_letters(chr(code)) if code < 0x110000 else "" for code in codes]
    page, wanted = "".join(spelt), _letters(quote)
    character_at = [index for index, letters in enumerate(spelt) for _ in letters]
    done = 0
    while wanted and done <= max(len(wanted) - _ANCHOR, 0):
        length = min(_ANCHOR, len(wanted))
        if (start := page.find(wanted[done : done + length])) < 0:
            done += 1
            continue
        # Grow the stretch for as long as it stands anywhere on the page.
        while (
            done + length < len(wanted) and (found := page.find(wanted[done : done + length + 1], start)) >= 0
        ):
            start, length = found, length + 1
        yield character_at[start], character_at[start + length - 1] - character_at[start] + 1
        done += length


def _boxes(page: Any, bitmap: Any, runs: list[tuple[int, int]]) -> Iterator[tuple[float, ...]]:
    text_page, on_bitmap = page.get_textpage(), bitmap.get_posconv(page).to_bitmap
    for run in runs:
        for index in range(text_page.count_rects(*run)):
            left, bottom, right, top = text_page.get_rect(index)
            # Through pdfium, since the page may be cropped or turned.
            (x0, x1), (y0, y1) = map(sorted, zip(on_bitmap(left, top), on_bitmap(right, bottom), strict=True))
            yield x0 / bitmap.width, y0 / bitmap.height, (x1 - x0) / bitmap.width, (y1 - y0) / bitmap.height
