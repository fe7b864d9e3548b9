"""Web pages, and the books and feeds that are made of HTML."""

import zipfile

import pytest

from knowledge.errors import UserError

ARTICLE = " ".join(f"Engineers found crack number {n} in the harbour bridge this week." for n in range(12))
MENU = "".join(f"<li><a href='/{n}'>Another story, number {n}</a></li>" for n in range(6))


@pytest.mark.parametrize(
    "source, shown",
    [
        ("10<sup>6</sup>, 10<sup>&minus;7</sup>, CO<sub>2</sub>, 2<sup>k+1</sup>", "10⁶, 10⁻⁷, CO₂, 2^(k+1)"),
        ("On the 2<sup>nd</sup> it was $40.<sup>2</sup>", "On the 2nd it was $40.[2]"),
        ("It is 12<sup><a href='#n'>1</a></sup> or 9<a href='#m'><sup>2</sup></a>", "It is 12[1] or 9[2]"),
        ("<math><msup><mi>x</mi><mn>2</mn></msup>=<mfrac><mn>1</mn><mn>4</mn></mfrac></math>", "x²= 1/4"),
        ("Now <s>£8</s><del>£7</del> <span style='text-decoration: line-through'>£6</span> £9", "Now £9"),
        ("A<span hidden>x</span> <b style='display: none'>y</b>B<template>z</template>", "A B"),
        (
            "<style>.a{text-decoration:line-through}.b{vertical-align:super}</style>"
            "<i class=a>1</i>m<i class=b>2",
            "m²",
        ),
        ("<style>@media print{.a{display:none}} .shut .b{display:none}</style><i class='a b'>Seen", "Seen"),
        ("<div class='faq-answer' style='display:none'>Yes.</div>", "Yes."),
        ("<html><body>Before </body></html>after", "Before after"),
        ("<head><title>T</title><main>No body tag</main>", "No body tag"),
        ("<div class='note'><h3>Note</h3><p>Mind the step.</div>", "Note: Mind the step."),
        ("hy&shy;phen <q>quoted</q>", "hyphen “quoted”"),
    ],
)
def test_what_a_browser_shows(read_file, source, shown):
    assert read_file("a.html", source).texts == [shown]


@pytest.mark.parametrize(
    "tag", ["<font size=2>", "<div>", "<blockquote>", "<b><p>", "<ul><li>", "<table><td>"]
)
def test_tags_that_are_never_closed_lose_nothing(read_file, tag):
    page = "".join(f"{tag}entry{n} <br>" for n in range(2500))
    words = " ".join(read_file("a.html", page).texts).split()
    assert [word for word in words if word != "-"] == [f"entry{n}" for n in range(2500)]


def test_lists_keep_their_numbering_and_nesting(read_file):
    page = (
        "<ol start=3><li><b>Stop<li value=7>Run<pre>make\n  all</pre></ol>"
        "<ol type=a><li>One</li><ol type=I reversed><li>x<li>y</ol><li>Two</ol>"
    )
    assert read_file("a.html", page).kinds_and_texts == [
        ("list", "3. Stop\n7. Run\n       make\n         all"),
        ("list", "a. One\n   II. x\n   I. y\nb. Two"),
    ]


def test_definitions_keep_all_their_terms_and_paragraphs(read_file):
    page = (
        "<dl><dt>-q<dt>--quiet<dd><p>Say less.<p>Errors still show.<div><dt>-v<dd>Say more.</div></dl>"
        "<details><summary>Dogs</summary>On a lead.</details>"
        "<button>Cats?</button><p>No.<button>Share</button>"
    )
    assert read_file("a.html", page).kinds_and_texts == [
        ("definition", "-q, --quiet\nSay less.\nErrors still show."),
        ("definition", "-v\nSay more."),
        ("definition", "Dogs\nOn a lead."),
        ("definition", "Cats?\nNo."),
    ]


def test_a_long_definition_gives_up_the_definitions_in_it(read_file):
    methods = "".join(f"<dt>m{n}()<dd>{ARTICLE}" for n in range(3))
    read = read_file("a.html", f"<dl><dt>class A<dd>A thing.<dl>{methods}</dl></dl>")
    assert [text.split("\n")[0] for text in read.texts] == ["class A", "m0()", "m1()", "m2()"]


def test_code_is_kept_without_its_line_numbers(read_file):
    page = "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>if a:<br>  <b>go</b>()</pre></table>"
    assert read_file("a.html", page).kinds_and_texts == [("code", "if a:\n  go()")]


def test_spans_and_two_header_rows(read_file):
    page = (
        "<table><caption>Lets</caption><tr><th rowspan=2>Site<th colspan=2>2025<tr><th>Rent<th>Fees"
        "<tr><td rowspan=2>Mill<td>640<td>50<tr><td><s>9</s>650<td hidden>1</table>"
    )
    caption, first, second = read_file("a.html", page).blocks
    assert (first.table.name, first.table.columns) == ("Lets", ("Site", "2025 Rent", "2025 Fees"))
    assert (caption.text, first.cells, second.cells) == ("Lets", ["Mill", "640", "50"], ["Mill", "650", ""])


@pytest.mark.parametrize("article", [ARTICLE, "Otters swim."])
def test_the_article_alone_is_kept(read_file, article):
    page = (
        "<html><head><title>Bridge</title><meta property='article:published_time' content='2026-11-03'>"
        "<meta name=author content='Ann Lee'><script>track()</script></head><body><nav>Home</nav>"
        f"<article><h1>Bridge</h1><p>{article}</p><table><tr><th>Opened</th><td>1932</td></tr>"
        "<tr><th>Length</th><td>90 m</td></tr></table></article><footer>Cookie policy</footer></body></html>"
    )
    read = read_file("a.html", page)
    (document,) = read.documents
    assert (document.title, document.date, document.metadata) == (
        "Bridge",
        "2026-11-03",
        {"author": "Ann Lee"},
    )
    assert read.texts == [article, "Opened: 1932.", "Length: 90 m."]


def test_a_first_paragraph_in_its_own_container_stays_and_clutter_goes(read_file):
    page = (
        f"<div><p>Sign in today</p><ul>{MENU}</ul></div><h1>Bridge shut</h1>"
        "<div class=lede><p>It shut at noon.</div>"
        f"<div class=article-body><p>{ARTICLE}<div class=ad-slot>Advertisement</div><ul>{MENU}</ul>"
        f"<p>Later, {ARTICLE}</div>"
        "<div id=comments><p>I never liked that bridge anyway.</div><div>About us</div>"
    )
    assert read_file("a.html", page).texts == ["It shut at noon.", ARTICLE, f"Later, {ARTICLE}"]


def test_manuals_keep_every_section(read_file):
    names = ["setup", "usage", "limits", "tuning", "related-errors"]
    sections = "".join(
        f"<section id='{name}'><h2>{name}</h2><p>{name}: {ARTICLE}</section>" for name in names
    )
    assert [
        one.heading for one in read_file("a.html", f"<div>Sign in</div><main>{sections}</main>").blocks
    ] == names


def test_a_page_of_too_many_elements_is_refused(read_file, monkeypatch):
    monkeypatch.setattr("knowledge.readers.trees.MAX_ELEMENTS", 10)
    with pytest.raises(UserError, match="over the limit of 10"):
        read_file("a.html", "<p>a</p>" * 11)


def test_epub_follows_the_spine(library):
    chapter = "<html xmlns='http://www.w3.org/1999/xhtml'><head><title/></head><body><h1>{}</h1><p>{}</p></body></html>"
    with zipfile.ZipFile(library.folder / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", "<container><rootfile full-path='b/book.opf'/></container>")
        book.writestr(
            "b/book.opf",
            "<package><title>Tale</title><date>2001-05-06</date><item id='a' href='a.xhtml'/>"
            "<item id='z' href='z%201.xhtml'/><itemref idref='z'/><itemref idref='a'/></package>",
        )
        book.writestr(
            "b/a.xhtml", chapter.format("End", "It <i>ends</i> in 1900<a role='doc-noteref' href='n'>3</a>.")
        )
        book.writestr("b/z 1.xhtml", chapter.format("Start", "Zoë&nbsp;begins."))
    library.ingest()
    assert [(one.title, one.date, one.heading, one.text) for one in library.passages()] == [
        ("Tale", "2001-05-06", "Start", "Zoë begins."),
        ("Tale", "2001-05-06", "End", "It ends in 1900[3]."),
    ]


def test_atom_named_xml_is_read_and_other_xml_is_merely_unsupported(library):
    atom = (
        "<feed xmlns='http://www.w3.org/2005/Atom'><entry><id>tag:1</id><title>A &lt; B</title>"
        "<updated>2020-01-19T05:00:00Z</updated>"
        "<content type='html'>&lt;li>Otters swim.&lt;/li></content></entry></feed>"
    )
    report = library.ingest({"a.xml": atom, "pom.xml": "<project/>"})
    assert (report.exit_status, report.unsupported) == (0, {".xml": 1})
    assert [(one.doc_id, one.title, one.date, one.text) for one in library.passages()] == [
        ("tag:1", "A < B", "2020-01-19", "Otters swim.")
    ]


def test_feed_items_that_share_a_link_and_title_all_stay_as_the_feed_moves_on(library):
    def feed(*notices):
        items = "".join(
            f"<item><title>Notice</title><link>https://a.example/</link><description>{text}</description>"
            f"<pubDate>0{day} Nov 2026 07:00 GMT</pubDate></item>"
            for day, text in notices
        )
        return f"<rss version='2.0'><channel>{items}</channel></rss>"

    library.ingest({"a.rss": feed((2, "Ice."), (1, "Fog."), (1, "Rain."))})
    library.ingest({"a.rss": feed((3, "Sun."), (2, "Ice."))})
    assert sorted(library.texts()) == ["Fog.", "Ice.", "Rain.", "Sun."]
