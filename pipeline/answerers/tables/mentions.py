"""Where a question names a table's columns and cells, and the numbers and dates in it."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knowledge.cells import MONTHS, parse_cell_date, parse_number
from pipeline.answerers.tables.programs import Value
from pipeline.answerers.tables.sample import Column, Sample
from pipeline.answerers.tables.tokens import UNKNOWN, Token, WordVectors, cell_stems, is_slip, tokenize

MAX_TOKENS = 40
# How a word can be tied to a column: the last axis of `Mentions.links`.
SAME, SPECIFIC, WHOLE_NAME, SAME_STOP_WORD, SHORTENED, RELATED, LIKE_CELLS, IN_CELL = range(8)

_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBER_WORDS = {word: value for value, word in enumerate(_CARDINALS.split())}
_NUMBER_WORDS |= {"once": 1, "twice": 2, "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50}
_NUMBER_WORDS |= {"hundred": 100, "thousand": 1000, "million": 10**6}
_ORDINAL_WORDS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9}
# By stem: words for a cell that look nothing like it.
_OTHER_WORDS = dict.fromkeys(["women", "woman", "girl"], "female") | dict.fromkeys(
    ["men", "man", "boy"], "male"
)
_OTHER_WORDS |= {"french": "france", "spanish": "spain", "dutch": "netherlands", "swiss": "switzerland"}
_OTHER_WORDS |= {"british": "uk britain", "american": "usa us", "irish": "ireland", "danish": "denmark"}
_OTHER_WORDS |= {"swedish": "sweden", "polish": "poland", "chines": "china", "greek": "greece"}
_MAX_CELL_MENTIONS = 12


class CellMention(NamedTuple):
    span: range
    column: int
    texts: tuple[str, ...]
    share: float  # of the cell's words; 1 if it is named in full
    is_inexact: bool = False


class Quantity(NamedTuple):
    span: range
    low: Value
    high: Value  # differs from `low` for a stretch of time, such as a quarter
    period: str = ""  # set for dates
    is_ordinal: bool = False


class Mentions:
    def __init__(self, message: str, sample: Sample, vectors: WordVectors, today: datetime.date) -> None:
        self.message, self.sample, self._vectors = message, sample, vectors
        self.tokens = tokenize(message)[-MAX_TOKENS:]
        self.words = [token.word for token in self.tokens]
        self.cells = self._find_cells()
        self.dates = list(self._find_dates(today))
        named = [cell.span for cell in self.cells if cell.share == 1] + [date.span for date in self.dates]
        self.numbers = [
            number
            for number in self._find_numbers()
            if not any(_is_inside(number.span, span) for span in named)
        ]
        self.links = self._link_columns(vectors)  # (columns, tokens, kinds of link)
        # How surely each word names each column, before the ranker has its say. (columns, tokens)
        self.naming = (
            self.links[..., [SAME, SPECIFIC, WHOLE_NAME]].sum(axis=2) / 4
            + np.maximum(self.links[..., SHORTENED] / 2, self.links[..., RELATED] - 0.3).clip(0, 0.5)
        ).clip(0, 1)

    def text_of(self, span: range) -> str:
        return self.message[self.tokens[span[0]].start : self.tokens[span[-1]].end]

    def _find_cells(self) -> list[CellMention]:
        stems = [self._stem_in_cells(token) for token in self.tokens]
        found: dict[tuple[range, int], dict[str, float]] = defaultdict(dict)
        for start, stem in enumerate(stems):
            for column, text, words in self.sample.cells_with.get(stem, ()):
                length = max(_shared_run(stems, start, words, at) for at, w in enumerate(words) if w == stem)
                share = length / len(words)
                if length == 1 and self._only_asks(start, text):
                    continue
                if share == 1 or not all(token.is_stop for token in self.tokens[start : start + length]):
                    found[range(start, start + length), column][text] = share
        whole = {place for place, shares in found.items() if 1 in shares.values()}
        mentions = []
        for (span, column), shares in found.items():
            content = [place for place in span if not self.tokens[place].is_stop] or span
            core = range(content[0], content[-1] + 1)
            longer = [(other, rival) for other, rival in found if _is_inside(span, other)]
            added = [at for other, rival in longer if rival == column for at in other if at not in span]
            if whole.intersection(longer) or not all(self.tokens[at].is_stop for at in added):
                continue
            inexact = any(stems[place] != self.tokens[place].stem for place in span)
            exact = tuple(text for text, share in shares.items() if share == 1)
            if exact:
                mentions.append(CellMention(span, column, exact, 1, inexact))
            if len(exact) < len(shares) and (core == span or not exact):
                share = max(share for share in shares.values() if share < 1)
                mentions.append(CellMention(span, column, tuple(shares), share, inexact))
        mentions += self._find_initials()
        mentions.sort(key=lambda mention: -mention.share - len(mention.span) + mention.is_inexact)
        return sorted(mentions[:_MAX_CELL_MENTIONS], key=lambda mention: mention.span.start)

    def _only_asks(self, at: int, cell: str) -> bool:
        """Neither is "how many" the town of Many, nor "in" the state IN if the writer uses capitals."""
        typed = self.text_of(range(at, at + 1))
        is_code = len(cell) > 1 and cell.isupper() and typed.islower() and not self.message[1:].islower()
        return (is_code and self.tokens[at].is_stop) or self.words[at - 1 : at + 1] == ["how", "many"]

    def _stem_in_cells(self, token: Token) -> str:
        """The word's stem, or the cells' own for "women", "unpaid", "Canadian" or a slip of the finger."""
        stem, known = token.stem, self.sample.cells_with
        if stem in known or token.is_stop or not stem.isalpha():
            return stem
        others = [*cell_stems(_OTHER_WORDS.get(stem, "")), stem.removeprefix("un")]
        if len(token.word) > 4:
            alike = [other for other in self.sample.stems_by_opening.get(stem[:2], ()) if len(other) > 3]
            for other in alike:
                short, long = sorted((stem, other), key=len)
                if (
                    len(long) - len(short) < 4
                    and len(short) > 3
                    and long.startswith(short[: max(len(short) - 1, 5)])
                ):
                    others.append(other)
            others += [other for other in alike if self._is_unknown(token) and is_slip(stem, other)]
        return next((other for other in others if other in known), stem)

    def _is_unknown(self, token: Token) -> bool:
        return self._vectors.row(token.word) == UNKNOWN and len(token.word) > 4

    def _find_initials(self) -> Iterator[CellMention]:
        """Words for cells that hold only their first letter: "female" for F, "won" for "W 3–1"."""
        headed = {stem for column in self.sample.columns for stem in column.stems}
        for place, column in enumerate(self.sample.columns):
            if column.kind != "text" or column.is_flag:
                continue
            if all(text[0].isupper() and not text[1:2].isalnum() for text in column.examples):
                for at, token in enumerate(self.tokens):
                    if len(token.word) > 2 and not token.is_stop and token.stem not in headed:
                        letter = _OTHER_WORDS.get(token.stem, token.word)[0]
                        texts = [text for text in column.rows_with_text if text[0].lower() == letter]
                        if texts:
                            yield CellMention(range(at, at + 1), place, tuple(texts), 0.3, is_inexact=True)

    def _find_numbers(self) -> Iterator[Quantity]:
        decimal_comma = any(column.decimal_comma for column in self.sample.table.types)
        has_months = any(each.is_whole and "month" in each.stems for each in self.sample.columns)
        for at, (token, following) in enumerate(zip(self.tokens, [*self.words[1:], ""], strict=False)):
            if token.word[0].isdigit():
                value = parse_number(token.word, decimal_comma)
            elif token.word in _SCALES and at and self.words[at - 1][0].isdigit():
                continue
            else:
                value = _NUMBER_WORDS.get(token.word, _ORDINAL_WORDS.get(token.word))
                value = MONTHS.get(token.word, value) if has_months else value
            if value is None:
                continue
            before = self.message[: token.start]
            is_money = before.endswith(("$", "£", "€"))
            scale = 1e6 if following == "m" and is_money else _SCALES.get(following, 1)
            sign = -1 if before.rstrip("$£€").endswith((" -", " −", "minus ")) else 1
            is_suffixed = following in ("st", "nd", "rd", "th")
            span = range(at, at + 1 + (scale > 1 or is_suffixed))
            value = float(f"{sign * value * scale:.15g}")
            yield Quantity(span, value, value, "", is_suffixed or token.word in _ORDINAL_WORDS)

    def _find_dates(self, today: datetime.date) -> Iterator[Quantity]:
        day_first = next((each.day_first for each in self.sample.table.types if each.kind == "date"), None)
        start = 0
        while day_first is not None and start < len(self.tokens):
            spans = (range(start, end) for end in range(min(start + 6, len(self.tokens)), start, -1))
            date = next(filter(None, (self._date_at(span, day_first, today) for span in spans)), None)
            if date:
                yield date
            start = date.span.stop if date else start + 1

    def _date_at(self, span: range, day_first: bool, today: datetime.date) -> Quantity | None:
        words = [word for word in self.words[span.start : span.stop] if word != "of"]
        if "of" in (self.words[span[0]], self.words[span[-1]]):
            return None
        if relative := _relative_date(words, today):
            return Quantity(span, *relative)
        if not (words[0][0].isdigit() or words[0] in MONTHS or words[0] in _ORDINAL_WORDS or words[0] == "q"):
            return None
        year = words[-1] if len(words[-1]) == 4 and "1500" <= words[-1] <= "2100" else ""
        rest = words[:-1] if year else words
        if not rest:
            return Quantity(span, year, year, "year")
        if months := _part_of_year(rest):
            first, last = (f"{year}-{month:02}".lstrip("-") for month in months)
            return Quantity(span, first, last, "month" if year else "month of year")
        if date := parse_cell_date(self.text_of(span), day_first):
            return Quantity(span, date, date, "day" if len(date) == 10 else "month")
        if not year and (date := parse_cell_date(f"{self.text_of(span)} 2000")):
            return Quantity(span, date[5:], date[5:], "day of year")
        return None

    def _link_columns(self, vectors: WordVectors) -> np.ndarray:
        columns, tokens = self.sample.columns, self.tokens
        links = np.zeros((len(columns), len(tokens), IN_CELL + 1), np.float32)
        asked = {token.stem for token in tokens}
        words = vectors.of(tokens) * np.array([[not token.is_stop] for token in tokens])
        unknown = {at for at, token in enumerate(tokens) if self._is_unknown(token)}
        initials = "".join(word[0] for word in self.words)
        for place, column in enumerate(columns):
            all_stems = {token.stem for token in column.tokens}
            for at, token in enumerate(tokens):
                if token.word in column.run_together:
                    links[place, at, [SAME, WHOLE_NAME]] = 1
                elif token.stem in column.stems:
                    links[place, at, SAME] = 1
                    links[place, at, WHOLE_NAME] = len(column.stems & asked) / len(column.stems)
                elif token.stem in all_stems:
                    links[place, at, SAME_STOP_WORD] = 1
                elif (not token.is_stop and _shortens(column, token.word)) or (
                    at in unknown and any(is_slip(token.word, own.word) for own in column.tokens)
                ):
                    links[place, at, SHORTENED] = 1
            for token in column.tokens:
                if 1 < len(token.word) < 5 and (at := initials.find(token.word)) >= 0:
                    links[place, at : at + len(token.word), SHORTENED] = 1 if len(token.word) > 2 else 0.4
            links[place, :, RELATED] = (words @ column.word_vectors.T).max(axis=1, initial=0)
            links[place, :, LIKE_CELLS] = words @ column.content_vector
        links[..., SPECIFIC] = links[..., SAME] / np.maximum(links[..., SAME].sum(axis=0), 1)
        for cell in self.cells:
            links[cell.column, cell.span.start : cell.span.stop, IN_CELL] = cell.share
        return links


def _is_inside(span: range, other: range) -> bool:
    return other.start <= span.start and span.stop <= other.stop and span != other


def _shared_run(stems: list[str], start: int, words: tuple[str, ...], at: int) -> int:
    """How many words agree from here on, or 0 if the agreement began earlier."""
    if start and at and stems[start - 1] == words[at - 1]:
        return 0
    length = 1
    while start + length < len(stems) and at + length < len(words):
        if stems[start + length] != words[at + length]:
            break
        length += 1
    return length


def _shortens(column: Column, word: str) -> bool:
    """Whether either is cut from the other: "Qty" and "quantity", "lifeexp" and "life", "mpg"."""
    names = [token.word for token in column.tokens]
    if len(names) > 1 and word == "".join(name[0] for name in names):
        return True
    for name in names:
        short, long = (name, word) if len(name) < len(word) else (word, name)
        if len(short) > 3 and short in long:
            return True
        if name[0] == word[0] and name == short and len(name) < 5 and word.isalpha():
            letters = iter(word)
            if all(letter in letters for letter in name) and (len(name) > 1 or len(names) == 1):
                return True
    return False


def _part_of_year(words: list[str]) -> tuple[int, int] | None:
    """The first and last month of "March", "Q2" or "first half"."""
    match words:
        case [name] if name in MONTHS:
            return MONTHS[name], MONTHS[name]
        case ["q", ("1" | "2" | "3" | "4") as number]:
            return 3 * int(number) - 2, 3 * int(number)
        case [("first" | "second" | "third" | "fourth") as ordinal, "quarter"]:
            return 3 * _ORDINAL_WORDS[ordinal] - 2, 3 * _ORDINAL_WORDS[ordinal]
        case [("first" | "second") as ordinal, "half"]:
            return 6 * _ORDINAL_WORDS[ordinal] - 5, 6 * _ORDINAL_WORDS[ordinal]
    return None


def _relative_date(words: list[str], today: datetime.date) -> tuple[str, str, str] | None:
    match words:
        case [("today" | "yesterday") as day]:
            date = str(today - datetime.timedelta(day == "yesterday"))
            return date, date, "day"
        case [("this" | "last") as which, "week"]:
            monday = today - datetime.timedelta(today.weekday() + 7 * (which == "last"))
            return str(monday), str(monday + datetime.timedelta(6)), "day"
        case [("this" | "last") as which, "month"]:
            date = str(today - datetime.timedelta(today.day * (which == "last")))[:7]
            return date, date, "month"
        case [("this" | "last") as which, "year"]:
            date = str(today.year - (which == "last"))
            return date, date, "year"
    return None
