"""Words to spans: where the spaces are, and what is raised or lowered."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from knowledge.readers.layout.page import Row, Span, rows_of
from knowledge.readers.scripts import note_mark, subscript, superscript

BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►▶✓✔❖◆◇"
MARKER = re.compile(
    rf"[{BULLETS}*–—-]|\[[ x]\]|\[\d{{1,3}}\]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{1,5}})[.)]|\([A-Z]\)"
)

# In ems. A space is about 0.3, or 0.6 in a monospace font; columns are at least 1 apart.
_SPACE = 0.15
_GAP = 0.85
_HAS_POWERS = re.compile(r"(?:\b10|(?<![^\W\d])[^\W\d]{1,2}|\))$")  # 10⁶, m², (a+b)²


def spans_of(words: Iterable[Span], *, has_scripts: bool = True) -> list[Span]:
    """Join words, given in the order in which they are drawn. OCR places them too roughly to show scripts."""
    chains = list(_with_justified_lines(_chains(words)))
    notes = {chain[0].text for chain in chains if len(chain) > 1 and _shift(chain[0], chain[1]) > 0}
    notes = {label for label in notes if label.isdecimal() or (len(label) == 1 and label.islower())}
    spans: list[Span] = []
    for row in rows_of(_span(chain, notes, has_scripts) for chain in chains):
        # Some programs draw a line's bold or linked words after all the rest.
        parts = [row[:1]]
        for span in row[1:]:
            last = parts[-1][-1]
            if span.text == last.text and span.left - last.left < 0.2 * span.size:
                last.bold = True  # by printing it twice
            elif span.left - last.right < (0.2 if span.bold == last.bold else 0.4) * span.size:
                parts[-1].append(span)
            else:
                parts.append([span])
        spans += map(joined, parts)
    return spans


def joined(row: Row) -> Span:
    """The spans of a row as one. Code keeps the width of its gaps."""
    if len(row) == 1:
        return row[0]
    is_code = all(span.monospace for span in row)
    texts = [row[0].text]
    for last, span in itertools.pairwise(row):
        gap = span.left - last.right
        spaces = round(gap / character_width(last)) if is_code else 1
        texts += [" " * max(1, min(spaces, 80)) if gap > _SPACE * span.size else "", span.text]
    return _merged("".join(texts), row, max(row, key=lambda span: len(span.text)))


def character_width(span: Span) -> float:
    return max(span.width / max(len(span.text), 1), 0.3 * span.size)


def _chains(words: Iterable[Span]) -> Iterator[list[Span]]:
    """Runs of words that follow one another closely."""
    chain: list[Span] = []
    for word in words:
        if chain:
            # An index and a power both start from the last word that is on the line.
            base = chain[-1]
            if base.size < 0.9 * chain[0].size:
                base = next((other for other in reversed(chain[-6:]) if other.size > 1.1 * base.size), base)
            small, large = (word.size, base.size) if word.size < base.size else (base.size, word.size)
            is_near = base.right - 0.7 * large < word.left < max(base.right, chain[-1].right) + _GAP * large
            if is_near and large < 2.2 * small and abs(word.baseline - base.baseline) < 0.6 * large:
                chain.append(word)
                continue
            if is_near and len(chain) == 1 and _is_drop_capital(base, word):
                word.text = base.text + word.text
            else:
                yield chain
        chain = [word]
    if chain:
        yield chain


def _with_justified_lines(chains: Iterable[list[Span]]) -> Iterator[list[Span]]:
    """The spaces in a narrow justified column may be as wide as a table's gaps. Its lines are all as long."""
    lines = [list(line) for _, line in itertools.groupby(chains, lambda chain: chain[0].baseline)]
    extents = [(round(line[0][0].left), round(line[-1][-1].right)) for line in lines]
    prose = Counter(
        extent for extent, line in zip(extents, lines, strict=True) if len(line) == 1 < len(line[0])
    )
    for extent, line in zip(extents, lines, strict=True):
        if len(line) > 1 and prose[extent] > 1:
            gaps = [after[0].left - before[-1].right for before, after in itertools.pairwise(line)]
            size = line[0][0].size
            if min(gaps) > 0 and max(gaps) < min(min(gaps) + size, 6 * size) and not line[0][0].monospace:
                line = [list(itertools.chain(*line))]
        yield from line


def _is_drop_capital(letter: Span, word: Span) -> bool:
    is_beside = 0 < letter.baseline - word.baseline < letter.size
    return is_beside and len(letter.text) == 1 and letter.text.isupper() and letter.size > 2 * word.size


def _shift(word: Span, main: Span) -> int:
    """1 if it is raised, -1 if it is lowered."""
    rise = (main.baseline - word.baseline) / main.size
    if word.size < 0.9 * main.size:
        return 1 if rise > 0.15 else -1 if rise < -0.07 else 0
    return int(rise > 0.28 and word.text.isdecimal())


def _span(chain: list[Span], notes: Collection[str], has_scripts: bool) -> Span:
    # A bullet or the number of an item may be larger than its text, and off its baseline.
    words = chain[1:] if len(chain) > 2 and MARKER.fullmatch(chain[0].text) else chain
    largest = max([word.size for word in words if word.text[0].isalnum()] or [words[0].size])
    main = max((word for word in words if word.size > 0.9 * largest), key=lambda word: len(word.text))
    runs: list[tuple[int, list[str]]] = []
    last = None
    for word in chain:
        shift = _shift(word, main) if has_scripts and word.baseline != main.baseline else 0
        if not runs or runs[-1][0] != shift:
            runs.append((shift, []))
        if last and (word.after_space or word.left - last.right > _SPACE * main.size):
            runs[-1][1].append(" ")
        runs[-1][1].append(word.text)
        last = word
    text = ""
    for shift, texts in runs:
        run = "".join(texts)
        if shift > 0 and run.strip() in notes and not _HAS_POWERS.search(text[-4:]):
            run = note_mark(run) + ("" if text else " ")
        elif shift and not (run.isupper() and text[-1:].isupper()):  # as in the logo of LaTeX
            run = superscript(run.replace("∗", "*"), text) if shift > 0 else subscript(run)
        text += run.lstrip() if text.endswith(" ") else run
    return _merged(text, chain, main)


def _merged(text: str, parts: Sequence[Span], main: Span) -> Span:
    lettered = (
        [part for part in parts if not MARKER.fullmatch(part.text)] if parts[0].bold != main.bold else parts
    )
    return Span(
        text,
        parts[0].left,
        max(parts[-1].right, main.right),
        main.baseline,
        main.size,
        all(part.bold for part in lettered),
        all(part.monospace for part in parts),
        parts[0].order,
    )
