"""Bytes to text."""

import pytest

from knowledge.errors import UserError


@pytest.mark.parametrize(
    "text", ["£3 – or €4", "é", "Un « café » à côté, s’il vous plaît", "A informação — não"]
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_short_texts_rich_in_symbols(read_file, text, encoding):
    assert read_file("a.txt", text.replace("« café »", "«\xa0café\xa0»").encode(encoding)).texts == [
        text.replace("« café »", "«\xa0café\xa0»")
    ]


@pytest.mark.parametrize("padding", [0, 70_000])
@pytest.mark.parametrize(
    "name, shape",
    [
        ("a.txt", b"%b"),
        ("a.md", b"%b"),
        ("a.html", b"<meta charset=utf-8>%b"),
        ("a.eml", b"Subject: a\nContent-Type: text/plain; charset=utf-8\n\n%b"),
        ("a.rss", b"<rss version='2.0'><channel><item><description>%b</description></item></channel></rss>"),
    ],
)
def test_a_stray_byte_in_utf_8_costs_nothing(read_file, name, shape, padding):
    content = b"a " * padding + "Zoë’s fee is ".encode() + b"\xa35."
    assert read_file(name, shape % content).texts[-1].endswith("Zoë’s fee is £5.")


@pytest.mark.parametrize("encoding, text", [("cp1251", "Мост закрыт до марта."), ("gbk", "大桥三月前关闭。")])
def test_another_script_is_refused_until_its_encoding_is_named(read_file, encoding, text):
    with pytest.raises(UserError, match="--encoding"):
        read_file("a.txt", text.encode(encoding))
    assert read_file("a.txt", text.encode(encoding), encoding=encoding).texts == [text]


def test_a_named_encoding_that_does_not_fit_is_an_error(read_file):
    with pytest.raises(UserError, match="not valid cp932"):
        read_file("a.txt", b"a\x81", encoding="shift_jis")


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8"])
def test_a_page_in_its_declared_encoding_or_saved_again(read_file, saved_as):
    page = '<meta charset="windows-1251"><p>Мост закрыт.</p>'
    assert read_file("a.html", page.encode(saved_as)).texts == ["Мост закрыт."]


def test_latin_1_means_windows_1252(read_file):
    assert read_file("a.html", b"<meta charset=iso-8859-1>\x93\x805\x94").texts == ["“€5”"]
    assert read_file("a.html", b"\x93\x805\x94", encoding="latin-1").texts == ["“€5”"]
