"""Scanned pages and pictures of text."""

import io
import random

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader

from knowledge import readers
from knowledge.errors import UserError
from knowledge.readers import ocr, picture

LINES = ("The ferry leaves at seven and", "a ticket costs 14 pounds.")
TEXT = " ".join(LINES)


def printed(lines=LINES, mode="RGB", paper="white"):
    page = Image.new(mode, (480, 80 + 36 * len(lines)), paper)
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((30, 40 + 36 * number), line, "black", ImageFont.load_default(28))
    return page


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photograph():
    noise = Image.frombytes("RGB", (60, 45), random.Random(1).randbytes(60 * 45 * 3))
    scene = noise.resize((1200, 900), Image.Resampling.BICUBIC).filter(ImageFilter.SMOOTH)
    ImageDraw.Draw(scene).text((500, 400), "HOTEL", "white", ImageFont.load_default(60))
    return saved(scene, "JPEG")


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(ocr, "READING_PIXELS", 640)


def test_a_scan_is_read_with_progress(sheet):
    steps = []
    sheet.reading.report_progress = steps.append
    scan = saved(printed(), "PDF", save_all=True, append_images=[printed(["Dogs travel free."])])
    blocks = sheet.document(scan).blocks
    assert [(block.location, block.text) for block in blocks] == [("p.1", TEXT), ("p.2", "Dogs travel free.")]
    assert steps == ["page 1 of 2 (OCR)", "page 2 of 2 (OCR)"]


@pytest.mark.parametrize(
    ("content", "texts"), [(saved(printed(), "PNG"), [TEXT]), (photograph(), [])], ids="ab"
)
def test_a_large_picture_under_a_typed_line_is_read_if_it_holds_text(sheet, content, texts):
    sheet.setPageSize((480, 260))
    sheet.lines(30, 210, "Annex", size=28)
    sheet.drawImage(ImageReader(io.BytesIO(content)), 0, 0, 480, 152)
    assert " ".join(sheet.texts()) == " ".join(["Annex", *texts])


def test_larger_print_is_a_heading(sheet):
    sheet.path, page = sheet.path.with_suffix(".jpg"), printed(("", *LINES))
    ImageDraw.Draw(page).text((30, 10), "Sailing times", "black", ImageFont.load_default(44))
    (block,) = sheet.document(saved(page, "JPEG")).blocks
    assert (block.heading, block.text) == ("Sailing times", TEXT)


@pytest.mark.parametrize("degrees", [4, 90, 180, 270])
def test_a_picture_may_be_turned(sheet, degrees):
    sheet.path = sheet.path.with_suffix(".png")
    turned = printed().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert sheet.texts(saved(turned, "PNG")) == [TEXT]


def test_a_folder_gives_its_notices_and_not_its_photographs(library):
    notice = saved(printed(mode="RGBA", paper=(0, 0, 0, 0)), "PNG")
    icon = saved(printed().resize((64, 20)), "PNG")
    report = library.ingest({"notice.png": notice, "beach.jpg": photograph(), "icon.png": icon})
    assert library.texts() == [TEXT]
    assert report.unsupported == {".jpg": 1, ".png": 1} and not report.failures


def test_without_ocr_the_summary_says_how_to_get_it_and_files_are_read_once_it_is_there(library, monkeypatch):
    with monkeypatch.context() as without:
        for module in ("knowledge.readers", "knowledge.readers.pdf", "knowledge.readers.picture"):
            without.setattr(f"{module}.has_ocr", lambda: False)
        report = library.ingest({"a.png": saved(printed(), "PNG"), "b.pdf": saved(printed(), "PDF")})
        assert "groundchat[ocr]" in report.failures[0].message
        assert "groundchat[ocr]" in readers.note_on_skipped(report.unsupported)
    library.ingest()
    assert library.texts() == [TEXT, TEXT]


def test_bad_pictures_are_refused_with_their_cause(sheet, monkeypatch):
    sheet.path = sheet.path.with_suffix(".png")
    with pytest.raises(UserError, match="is not a picture"):
        sheet.document(random.Random(2).randbytes(400))
    monkeypatch.setattr(picture, "MAX_PIXELS", 1000)
    with pytest.raises(UserError, match="megapixels"):
        sheet.document(saved(printed(), "PNG"))
