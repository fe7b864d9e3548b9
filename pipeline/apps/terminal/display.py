"""How replies look. All text goes in as `Text`, so rich never reads it as markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from knowledge import Hit, Passage
from pipeline.apps.output import json_line, printable, printable_line, tell
from pipeline.apps.terminal import markdown
from pipeline.apps.terminal.markdown import Hanging
from pipeline.conversation import Citation, OnSentence, Reply

_CANDIDATES_SHOWN = 8
_CITATIONS_SHOWN = 6
_EXCERPT_CHARACTERS = 200
_MAX_WIDTH = 100


def show(renderable: RenderableType, *, stderr: bool = False) -> None:
    """Print for a person. Long lines are hard to read, however wide the window."""
    console = Console(stderr=stderr)
    with console.capture() as captured:
        console.print(renderable, width=min(console.width, _MAX_WIDTH), crop=False)
    # Not through rich, which would turn a closed pipe into a failure.
    print(captured.get(), end="", file=console.file, flush=True)


@contextmanager
def while_replying(*, spin_at_once: bool) -> Iterator[OnSentence]:
    """A spinner on a terminal, beside the sentences that have passed. The whole reply then replaces both."""
    status, heard = Console(stderr=True).status(""), list[str]()

    def hear(sentence: str) -> None:
        heard.append(sentence)
        status.update(markdown.styled("".join(heard)))
        status.start()

    try:
        if spin_at_once:
            status.start()
        yield hear
    finally:
        status.stop()


def print_reply(reply: Reply, number: int, *, as_json: bool) -> None:
    """Print a reply as a record, styled for a terminal, or on one line for a pipe."""
    if as_json:
        print(json_line({"id": number} | reply.to_json()), flush=True)
        return
    if sys.stdout.isatty():
        show(styled_reply(reply.text, reply.citations, reply.nearest))
    else:
        labels = dict.fromkeys(source_label(citation) for citation in reply.citations)
        print(markdown.on_one_line(reply.text), *(f"[{label}]" for label in labels), flush=True)
    for warning in reply.warnings:
        tell(f"warning: {warning}")


def styled_reply(
    text: str, citations: Sequence[Citation], nearest: Sequence[Citation] = ()
) -> RenderableType:
    """The reply with its evidence beneath. A quote that the reply already holds is not said twice."""
    quotes: dict[str, list[str]] = {}
    for citation in citations[:_CITATIONS_SHOWN]:
        quotes.setdefault(source_label(citation), []).append(citation.quote)
    parts, said = [markdown.styled(text)], _words(text)
    for label, texts in quotes.items():
        parts += [_quoted(printable_line(quote)) for quote in texts if _words(quote) not in said]
        parts.append(_place(label))
    if unshown := citations[_CITATIONS_SHOWN:]:
        parts.append(Hanging("  ", Text(f"and {len(unshown):,} more", "dim")))
    if nearest:
        parts.append(Hanging("  ", Text("Nearest, though not an answer:", "yellow")))
    for place in nearest:
        parts += [_quoted(_excerpt(place.quote)), _place(source_label(place))]
    return Group(*parts)


def search_results(hits: Sequence[Hit]) -> RenderableType:
    parts: list[RenderableType] = []
    for rank, hit in enumerate(hits, start=1):
        label = _joined([source_label(hit.passage), hit.passage.heading])
        parts += [Hanging(f"{rank}. ", Text(label, "cyan")), Hanging("   ", Text(_shaped(hit.passage.text)))]
    return Group(*parts)


def sources(citations: Sequence[Citation]) -> RenderableType:
    """Each passage with its quotes marked, under its full address."""
    passages: dict[tuple[str, str], list[Citation]] = {}
    for citation in citations:
        passages.setdefault((citation.source, citation.passage or citation.quote), []).append(citation)
    parts: list[RenderableType] = []
    for (source, passage), cited in passages.items():
        text = _shaped(passage)
        # Guillemets as well as style, which a pipe would lose.
        for quote in {_shaped(citation.quote).strip() for citation in cited}:
            text = text.replace(quote, f"»{quote}«", 1)
        marked = Text(text)
        marked.highlight_regex("»[^»]*«", "bold yellow")
        address = _joined([source, cited[0].heading, cited[0].url if cited[0].url != source else None])
        parts += [Text(source_label(cited[0]), "cyan"), Text(address, "dim"), Hanging("  ", marked)]
    return Group(*parts)


def explanation(reply: Reply) -> RenderableType:
    """The query, the candidates with their scores, the outcome and the timings."""
    trace = reply.trace
    confidence = None if trace.confidence is None else f"confidence {trace.confidence:.0%}"
    rows = [
        ("query", trace.query or "(no search)"),
        ("program", trace.program),
        ("outcome", _joined([reply.mode, confidence, trace.verdict])),
        ("time", _joined(f"{stage} {time:.0f} ms" for stage, time in reply.timings_ms.items())),
    ]
    facts = two_columns(row for row in rows if row[1])
    if not trace.candidates:
        return facts
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("chance", justify="right", no_wrap=True)
    table.add_column("search", justify="right", no_wrap=True)
    table.add_column(f"candidate ({len(trace.candidates)} in all)", overflow="fold")
    cited = [printable_line(citation.quote) for citation in reply.citations]
    for candidate in trace.candidates[:_CANDIDATES_SHOWN]:
        title = f" ({printable_line(candidate.title)})" if candidate.title else ""
        table.add_row(
            f"{candidate.selection_score:.0%}",
            f"{candidate.retrieval_score:.2f}",
            Text.assemble(_excerpt(candidate.text), (title, "dim")),
            style="yellow" if any(printable_line(candidate.text) in quote for quote in cited) else None,
        )
    return Group(facts, Text(), table)


def two_columns(rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, meaning in rows:
        table.add_row(Text(printable_line(name)), Text(printable_line(meaning)))
    return table


def source_label(citation: Citation | Passage) -> str:
    file = citation.source if "://" in citation.source else PurePath(citation.source).name
    title = citation.title if citation.title not in (file, PurePath(file).stem) else None
    return _joined([title, f"{file} {citation.location}".strip(), citation.date])


def _joined(parts: Iterable[str | None]) -> str:
    return printable_line(" · ".join(filter(None, parts)))


def _quoted(quote: str) -> RenderableType:
    return Hanging("  ", Text(f"“{quote}”", "dim italic"))


def _place(label: str) -> RenderableType:
    return Hanging("  ↳ ", Text(label, "cyan"))


def _shaped(text: str) -> str:
    """With its line breaks, which lists and code need."""
    return printable(text).replace("\t", "    ")


def _excerpt(text: str) -> str:
    line = printable_line(text)
    return line if len(line) <= _EXCERPT_CHARACTERS else f"{line[:_EXCERPT_CHARACTERS].rsplit(' ', 1)[0]} …"


def _words(text: str) -> str:
    """A reply may spell a quote's bullets, fences and line breaks otherwise."""
    return " ".join(["", *re.findall(r"\w+", printable(text)), ""])
