"""Conditions on a made-up spreadsheet, each with the ways to say it."""

import calendar
import datetime
import random
import re
from typing import NamedTuple

from pipeline.answerers.tables.programs import Condition
from pipeline.answerers.tables.sample import NO, YES
from training_data.tables.examples import TODAY
from training_data.tables.spreadsheets import Field, Spreadsheet, coin, make_cells, plural

_ALTERNATIVES = re.compile(r"\(([^()]*\|[^()]*)\)")
_NUMBER_TESTS = {
    ">": "(over|above|more than|greater than|higher than|over|more than|above|exceeding|>) {}",
    "<": "(under|below|less than|lower than|under|less than|below|fewer than|smaller than|<) {}",
    ">=": "(at least {}|{} or more|{} or higher|{} or above|no less than {}|at least {}|{} and over|>= {})",
    "<=": "(at most {}|{} or less|{} or fewer|no more than {}|up to {}|{} or lower|{} or under|<= {})",
    "=": "(exactly {}|{}|{})",
    "between": "(between {} and {}|between {} and {}|from {} to {})",
}
_DATE_TESTS = {
    ">": "(after|after|later than) {}",
    "<": "(before|before|prior to|earlier than) {}",
    ">=": "(since {}|from {} onwards|{on} or after {}|{on} {} or later)",
    "<=": "(up to {}|until {}|{on} or before {}|{on} {} or earlier)",
    "=": "({on}|{on}|{on}|during|for) {}",
    "between": "(between {} and {}|from {} to {})",
}
_SMALL_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class Filter(NamedTuple):
    condition: Condition
    after: str  # follows a noun: "in Leeds"
    predicate: str  # "are based in Leeds"
    before: str = ""  # stands before a noun: "Leeds"
    noun: str = ""  # stands for the noun: "engineers"
    value: str = ""  # alone, for "what about Leeds?"


def expand(rng: random.Random, template: str) -> str:
    """Choose among each "(one|other)", innermost first."""
    while True:
        template, count = _ALTERNATIVES.subn(lambda match: rng.choice(match[1].split("|")), template)
        if not count:
            return template


def is_category(field: Field) -> bool:
    column = field.column
    is_text = column.kind == "text" and not column.is_flag and max(map(len, column.examples), default=99) < 30
    return (is_text or "repeats" in field.speech) and column.variety < 0.9


def is_measure(field: Field) -> bool:
    is_quantity = field.speech.get("cells") not in ("serial", "flag") and "repeats" not in field.speech
    return field.column.kind == "number" and not field.column.holds_years and is_quantity


def is_time(field: Field) -> bool:
    return field.column.kind == "date" or field.column.holds_years


class FilterWriter:
    def __init__(self, rng: random.Random, sheet: Spreadsheet) -> None:
        self.rng, self.sheet = rng, sheet
        self.categories = [field for field in sheet.fields if is_category(field) and field != sheet.key]
        self.measures = [field for field in sheet.fields if is_measure(field)]
        self.times = [field for field in sheet.fields if is_time(field)]
        self.flags = [field for field in sheet.fields if "yes" in field.speech]

    def pick(self, *templates: str) -> str:
        return expand(self.rng, self.rng.choice(templates))

    def name(self, field: Field) -> str:
        """Mostly the header, and sometimes another word for it."""
        others = field.says("words")
        return self.rng.choice(others) if others and self.rng.random() < 0.3 else field.name

    def number(self, value: float) -> str:
        if value in range(11) and self.rng.random() < 0.25:
            return _SMALL_NUMBERS[int(value)]
        if value >= 1000 and value % 1000 == 0 and self.rng.random() < 0.3:
            return f"{value / 1e6:g} million" if value >= 1e6 else f"{value / 1000:g}k"
        return f"{value:{self.rng.choice([',', ''])}.10g}"

    def any_filter(self, taken: set[int]) -> Filter:
        """Raises IndexError where the sheet has no column for the kind that was drawn."""
        kinds = [
            (self.category, self.categories, 10),
            (self.comparison, self.measures, 4.5),
            (self.time, self.times, 4),
            (self.flag, self.flags, 5),
            (self.unusual, self.sheet.fields, 1),
        ]
        free = [
            (write, [f for f in fields if f.place not in taken], weight) for write, fields, weight in kinds
        ]
        weights = [weight * bool(fields) + 1e-9 for _, fields, weight in free]
        write, fields, _ = self.rng.choices(free, weights)[0]
        return write(self.rng.choice(fields))

    def value(self, field: Field, text: str) -> tuple[str, float | str]:
        """A cell as it is said, and as a condition holds it."""
        column = field.column
        typed = column.values[column.texts.index(text)]
        if text in ("M", "F") and field.speech.get("headers", "").startswith("Sex"):
            return "male" if text == "M" else "female", text
        if "months" in field.speech:
            return calendar.month_name[int(typed)], typed
        return self.rng.choice(
            [text, text, text.lower(), text[0].upper() + text[1:]]
        ), text if typed is None else typed

    def category(self, field: Field, test: str = "", absent: bool = False, cell: str = "") -> Filter:
        test = test or self.rng.choices(["=", "!=", "or"], [11, 1.6, 1])[0]
        texts = self.rng.sample(field.column.examples, min(1 + (test == "or"), len(field.column.examples)))
        said, values = zip(*(self.value(field, text) for text in ([cell] if cell else texts)), strict=True)
        value, name = self.pick(" or ", " and ").join(said), self.name(field)
        if absent:
            others = make_cells(self.rng, field.speech, 8) if field.speech else []
            known = " ".join(field.column.rows_with_text).lower()
            value = next((each for each in others if each.lower() not in known), coin(self.rng))
        plain_after = [f"(with|where the|whose|for) {name} (is|) {{v}}", f"(in|for|with) the {{v}} {name}"]
        plain_predicate = [f"have (the|a|) {name} (of|) {{v}}", f"have {{v}} as their {name}"]
        if not field.speech:
            plain_after, plain_predicate = (
                [*plain_after, "(for|in|from) {v}"],
                [*plain_predicate, "are (in|from|) {v}"],
            )
        after = self.pick(*field.says("of") * 2, *plain_after).replace("{v}", value)
        predicate = self.pick(*field.says("is") * 2, *plain_predicate).replace("{v}", value)
        if value in ("1", "2", "3") and "months" not in field.speech and self.rng.random() < 0.4:
            after = self.pick(f"in {['(first|1st)', '(second|2nd)', '(third|3rd)'][int(value) - 1]} {name}")
            predicate = f"were {after}"
        condition = Condition(field.place, "!=" if test == "!=" else "=", values)
        if test == "!=":
            after = self.pick(f"not {after}", f"(excluding|other than|except|outside|apart from) {value}")
            verb, rest = predicate.split(" ", 1)
            negated = (
                f"{verb}( not|n't) {rest}"
                if verb in ("are", "were") or rest.startswith("been")
                else f"are not {after.removeprefix('not ')}"
            )
            return Filter(condition, after, self.pick(negated) if after.startswith("not") else f"are {after}")
        before = self.pick(value, value, value, f"{value} {name}") if "adjective" in field.speech else ""
        noun = plural(value) if "noun" in field.speech and test == "=" else ""
        if noun.lower() in ("males", "females") and self.rng.random() < 0.5:
            noun = "men" if noun.lower() == "males" else "women"
            after, predicate = f"who are {noun}", self.pick(f"(are|were) {noun}")
        return Filter(condition, after, predicate, before, noun, value)

    def comparison(self, field: Field) -> Filter:
        test = self.rng.choices(list(_NUMBER_TESTS), [6, 4, 2, 1.5, 1.5, 1.5])[0]
        drawn = self.rng.choices(list(field.column.rows_with_value), k=1 + (test == "between"))
        values = sorted(
            value if test == "=" else float(f"{value:.{self.rng.randint(1, 2)}g}") for value in drawn
        )
        maker, *bounds = field.speech.get("cells", "plain").split()
        unit = self.pick("{}", "{}", "${}", "£{}", "{} dollars") if maker == "money" else "{}"
        unit = self.pick("{}", f"{{}} {bounds[2]}") if bounds[2:] else unit
        numbers = [unit.format(self.number(value)) for value in values]
        said, name = self.pick(_NUMBER_TESTS[test]).format(*numbers), self.name(field)
        afters = [f"with (a|) {name} (of|) {said}", f"(where the|whose|when the) {name} (is|was) {said}"]
        predicates = [f"(have|had) (a|a|) {name} (of||) {said}"] * 2
        for counted in field.says("counts"):
            afters += [f"with {said} {counted}"] * 2
            predicates += [f"(have|had) {said} {counted}"] * 3
        afters += [each.replace("{v}", said) for each in field.says("of")]
        predicates += [each.replace("{v}", said) for each in field.says("is")]
        for word in field.says({">": "more", "<": "less"}.get(test, "")):
            afters.append(f"{word} than {numbers[0]}")
            predicates.append(f"(are|were) {word} than {numbers[0]}")
        condition = Condition(field.place, test, tuple(values))
        return Filter(condition, self.pick(*afters), self.pick(*predicates), value=said)

    def time(self, field: Field, test: str = "", row: int | None = None) -> Filter:
        test = test or self.rng.choices(list(_DATE_TESTS), [2, 2, 1, 0.5, 9, 1.3])[0]
        drawn = sorted(self.rng.sample([*field.column.rows_with_value] * 2, 1 + (test == "between")))
        drawn = drawn if row is None else [field.column.values[row]]
        if None in drawn:
            raise ValueError("a blank cell")
        if field.column.holds_years:
            period, values, said = "", drawn, [f"{year:.0f}" for year in drawn]
        else:
            period = self.rng.choice(["year", "month", "month", "month of year", "month of year", "day"])
            period = period if row is None else "day"
            values, said = map(list, zip(*(self._date(date, period) for date in drawn), strict=True))
        phrase = self.pick(_DATE_TESTS[test]).format(*said, on="on" if period == "day" else "in")
        if test == "=" and period == "month" and self.rng.random() < 0.3:
            year, quarter = drawn[0][:4], self.rng.randint(1, 4)
            ordinal = ["first", "second", "third", "fourth"][quarter - 1]
            test, values = "between", [f"{year}-{3 * quarter - 2:02}", f"{year}-{3 * quarter:02}"]
            said = [self.pick(f"Q{quarter} {year}", f"the {ordinal} quarter of {year}")]
            phrase = f"in {said[0]}"
        elif test == "=" and period in ("year", "month") and self.rng.random() < 0.15:
            phrase = said[0] = f"last {period}"
            values = [
                str(TODAY.year - 1) if period == "year" else str(TODAY - datetime.timedelta(TODAY.day))[:7]
            ]
        verb = self.verb(field)
        is_plain = field == self.times[0] and len(self.times) == 1 or field.name == "date"
        after = self.pick(
            *[phrase] * 4 * is_plain, f"{verb} {phrase}" if verb else f"with a {field.name} {phrase}"
        )
        predicates = [f"(were|are) {verb} {phrase}", *(f"{does} {phrase}" for does in field.says("does") * 2)]
        predicates += [f"(were there|happened|were|did we have) {phrase}"] * is_plain
        condition = Condition(field.place, test, tuple(values), period)
        before = said[0] if test == "=" and period != "day" and is_plain and self.rng.random() < 0.2 else ""
        return Filter(
            condition, after, self.pick(*predicates), before, value=said[0] if test == "=" else phrase
        )

    def verb(self, field: Field) -> str:
        if field.speech.get("verb") == "1":
            return field.name.replace("year", "").strip().replace("release", "released").replace("dd", "d")
        return self.rng.choice(field.says("verb") or [""])

    def _date(self, iso: str, period: str) -> tuple[str, str]:
        year, month, day = iso[:4], calendar.month_name[int(iso[5:7])], int(iso[8:] or 1)
        return {
            "year": (year, year),
            "month": (iso[:7], self.pick(f"({month}|{month}|{month[:3]}) {year}")),
            "month of year": (iso[5:7], month),
            "day": (iso, self.pick(iso, f"{day} {month} {year}", f"{month} {day}, {year}")),
        }[period]

    def flag(self, field: Field) -> Filter:
        holds = self.rng.random() < 0.6
        texts = tuple(text for text in field.column.examples if text.lower() in (YES if holds else NO))
        condition = Condition(field.place, "=", texts)
        if field.column.kind == "number":
            condition = Condition(field.place, ">" if holds else "=", (0.0,))
        predicate = self.pick(*field.says("yes" if holds else "no"))
        word = (
            field.name
            if holds
            else self.pick("non-", "un" if "adjective" in field.speech else "non-") + field.name
        )
        after = f"{'who' if self.sheet.holds_people else 'that'} {predicate}"
        if predicate.startswith(("have a", "don't have")) and self.rng.random() < 0.7:
            after = f"{'with' if holds else 'without'} a {field.name}"
        return Filter(
            condition,
            after,
            predicate,
            word * ("adjective" in field.speech),
            f"{word}s" * ("noun" in field.speech),
        )

    def unusual(self, field: Field) -> Filter:
        """Blank cells, zeros, and comparisons with the average, another column or another row."""
        name, options = self.name(field), []
        if field.column.blank_rows:
            after = f"(with no|without a|missing a|with a missing|with a blank) {name}"
            predicate = (
                f"(have no {name} (recorded|listed|)|are missing "
                f"(a|the|) {name}|have (a missing|an empty) {name})"
            )
            options += [(Condition(field.place, "blank"), after, predicate)] * 3
        elif "none" in field.speech and 0 in field.column.rows_with_value:
            predicate = self.pick(*field.says("none"))
            options += [(Condition(field.place, "=", (0.0,)), f"that {predicate}", predicate)] * 4
            options += [
                (Condition(field.place, ">", (0.0,)), f"with (any|some|) {name}", f"had (any|some|) {name}")
            ]
        if is_measure(field):
            test, side = self.rng.choice(
                [(">", "(above|over|higher than|more than)"), ("<", "(below|under|less than)")]
            )
            rivals = [(field.place, "(the|) average")]
            rivals += [(each.place, f"(the|their|) {each.name}") for each in self.measures if each != field][
                :1
            ]
            for other, said in rivals:
                condition = Condition(field.place, test, other=other)
                options.append(
                    (condition, f"with (a|) {name} {side} {said}", f"have (a|) {name} {side} {said}")
                )
        condition, after, predicate = self.rng.choice(options)
        return Filter(condition, self.pick(after), self.pick(predicate))
