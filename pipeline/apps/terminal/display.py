"""How replies look. All text goes in as `Text`, so rich never reads it as markup."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pipeline.apps.terminal.output import json_line, printable, printable_line, tell
from pipeline.conversation import Citation, Reply

_CANDIDATES_SHOWN = 8
_MAX_WIDTH = 100


def show(renderable: RenderableType, *, stderr: bool = False) -> None:
    """Print for a person. Long lines are hard to read, however wide the window."""
    console = Console(stderr=stderr)
    with console.capture() as captured:
        console.print(renderable, width=min(console.width, _MAX_WIDTH))
    # Not through rich, which would turn a closed pipe into a failure.
    print(captured.get(), end="", file=console.file, flush=True)


def print_reply(reply: Reply, number: int, *, as_json: bool) -> None:
    """Print a reply as a record, styled for a terminal, or on one line for a pipe."""
    if as_json:
        print(json_line({"id": number} | reply.to_json()), flush=True)
        return
    if sys.stdout.isatty():
        show(styled_reply(reply.text, reply.citations))
    else:
        labels = dict.fromkeys(source_label(citation) for citation in reply.citations)
        print(printable_line(reply.text), *(f"[{label}]" for label in labels), flush=True)
    for warning in reply.warnings:
        tell(f"warning: {warning}")


def styled_reply(text: str, citations: Sequence[Citation]) -> RenderableType:
    """The reply with its evidence beneath. A quote that the reply already holds is not said twice."""
    quotes: dict[str, list[str]] = {}
    for citation in citations:
        quotes.setdefault(source_label(citation), []).append(printable_line(citation.quote))
    parts: list[RenderableType] = [Text(printable(text))]
    for label, sentences in quotes.items():
        parts += [
            _indent(Text(f"“{quote}”", "dim italic"))
            for quote in sentences
            if quote not in printable_line(text)
        ]
        parts.append(_indent(Text(f"↳ {label}", "cyan")))
    return Group(*parts)


def sources(citations: Sequence[Citation]) -> RenderableType:
    """Each passage with its quotes marked, under its full address."""
    passages: dict[tuple[str, str], list[Citation]] = {}
    for citation in citations:
        passages.setdefault((citation.source, citation.passage or citation.quote), []).append(citation)
    parts: list[RenderableType] = []
    for (source, passage), cited in passages.items():
        text = printable_line(passage)
        # Guillemets as well as style, which a pipe would lose.
        for quote in {printable_line(citation.quote) for citation in cited}:
            text = text.replace(quote, f"»{quote}«", 1)
        marked = Text(text)
        marked.highlight_regex("»[^»]*«", "bold yellow")
        address = _joined([source, cited[0].heading, cited[0].url if cited[0].url != source else None])
        parts += [Text(source_label(cited[0]), "cyan"), Text(address, "dim"), _indent(marked)]
    return Group(*parts)


def explanation(reply: Reply) -> RenderableType:
    """The query, the candidates with their scores, the outcome and the timings."""
    trace = reply.trace
    confidence = None if trace.confidence is None else f"confidence {trace.confidence:.0%}"
    facts = two_columns(
        [
            ("query", trace.query or "(no search)"),
            ("outcome", _joined([reply.mode, confidence, trace.verdict])),
            ("time", _joined(f"{stage} {time:.0f} ms" for stage, time in reply.timings_ms.items())),
        ]
    )
    if not trace.candidates:
        return facts
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("selector", justify="right", no_wrap=True)
    table.add_column("BM25", justify="right", no_wrap=True)
    table.add_column(f"sentence ({len(trace.candidates)} weighed)", overflow="fold")
    cited = [printable_line(citation.quote) for citation in reply.citations]
    for candidate in trace.candidates[:_CANDIDATES_SHOWN]:
        sentence = printable_line(candidate.text)
        table.add_row(
            f"{candidate.selection_score:.2f}",
            f"{candidate.retrieval_score:.2f}",
            Text.assemble(
                sentence, (f" ({printable_line(candidate.title)})" if candidate.title else "", "dim")
            ),
            style="yellow" if any(sentence in quote for quote in cited) else None,
        )
    return Group(facts, Text(), table)


def two_columns(rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, meaning in rows:
        table.add_row(Text(printable_line(name)), Text(printable_line(meaning)))
    return table


def source_label(citation: Citation) -> str:
    file = citation.source if "://" in citation.source else PurePath(citation.source).name
    title = citation.title if citation.title not in (file, PurePath(file).stem) else None
    return _joined([title, f"{file} {citation.location}".strip(), citation.date])


def _joined(parts: Iterable[str | None]) -> str:
    return printable_line(" · ".join(filter(None, parts)))


def _indent(text: Text) -> Padding:
    return Padding(text, (0, 0, 0, 2), expand=False)
