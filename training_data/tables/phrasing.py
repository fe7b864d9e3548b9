"""What the templates of questions share: noun phrases with filters, names of rows, and superlatives."""

import calendar
import re
from typing import NamedTuple

from pipeline.answerers.tables.programs import Condition, Operation, Program
from training_data.tables.filters import Filter, FilterWriter
from training_data.tables.spreadsheets import Field, coin, plural

WHAT = "(what is|what's|what was|what is|what is|give me|show me|tell me|find|calculate|)"
ENDS = {
    True: "(highest|highest|largest|biggest|greatest|maximum|max|top)",
    False: "(lowest|lowest|smallest|minimum|min)",
}
MOST = {True: "most", False: "(least|fewest)"}
AGGREGATES = {
    "sum": "(total|total|total|sum of|sum of the|sum of all|combined|overall)",
    "average": "(average|average|average|mean|avg|typical)",
    "median": "median",
    "range": "(range of|spread of|difference between the highest "
    "and lowest|gap between the largest and smallest)",
}
EACH = "(by|by|per|for each|in each|broken down by|grouped by|for every|split by)"
_MONTH_AND_YEAR = re.compile(
    rf"(?:in|for) ({'|'.join(calendar.month_name[1:])}) +(?:and )?(?:in|for|during) (\d{{4}})"
)
SEEN = (
    "(were (observed|measured|counted|included|sampled|made)|are there|"
    "are there|are there|are there|do we have|were there|are listed|"
    "were recorded|are in the (table|data|file|sheet|list|dataset)|)"
)


class Asked(NamedTuple):
    text: str
    program: Program


class Phrasing(FilterWriter):
    """Its methods raise IndexError or ValueError where the sheet lacks the columns that they need."""

    spoil = False  # name a value that the table lacks

    def filters(self, *weights: float, besides: tuple[Field, ...] = ()) -> list[Filter]:
        """`weights` are the odds of none, one, two and so on."""
        taken, chosen = {field.place for field in besides}, []
        count = self.rng.choices(range(len(weights)), weights)[0]
        if self.spoil:
            field = self.rng.choice([each for each in self.categories if each.column.kind == "text"])
            chosen.append(self.category(field, "=", absent=True))
        while len(chosen) < count:
            chosen.append(self.any_filter(taken | {each.condition.column for each in chosen}))
        self.rng.shuffle(chosen)
        chosen.sort(key=lambda each: self.sheet.table.sample.columns[each.condition.column].holds_years)
        return chosen

    def fill(self, template: str, filters: list[Filter], operation: Operation) -> Asked:
        """Slots: {np} and {np1} are a noun with its filters, {pred} takes one of them, {f} has no noun."""
        template, rest = self.pick(template), list(filters)
        predicate = rest.pop().predicate if "{pred}" in template else ""
        if predicate and rest and self.rng.random() < 0.3:
            predicate = f"{rest.pop().predicate} and {predicate}"
        noun = self.rng.choice(self.sheet.nouns * 5 + ["row", "record", "entry"])
        nouns, before, after = plural(noun), list[str](), list[str]()
        for each in rest:
            if "{np" in template and each.noun and nouns == plural(noun) and self.rng.random() < 0.6:
                noun, nouns = each.noun.removesuffix("s"), each.noun
            elif "{np" in template and each.before and self.rng.random() < 0.6:
                before.append(each.before)
            elif "{f}" in template and each.after.startswith(("who", "that")):
                after.insert(
                    0,
                    f"for "
                    f"{each.noun or f'{each.before} {nouns}' * bool(each.before) or f'{nouns} {each.after}'}",
                )
            else:
                after.append(each.after)
        tail = self.pick(" ", " ", " and ").join(after)
        slots = {"np": " ".join([*before, nouns, tail]), "np1": " ".join([*before, noun, tail])}
        for slot, words in (slots | {"pred": predicate, "f": tail}).items():
            template = template.replace(f"{{{slot}}}", words)
        template = _MONTH_AND_YEAR.sub(r"in \1 \2", template) if self.rng.random() < 0.8 else template
        return Asked(template, Program(tuple(each.condition for each in filters), operation))

    def scope(self) -> str:
        noise = "(given|paid|recorded|measured|reported|charged|received|seen|reached|achieved) {f}"
        return self.pick(*["{f}"] * 4, noise, *["(of|of|for|across|among) (the|all|all the||) {np}"] * 4)

    def row(self, count: int = 1) -> tuple[list[str], Condition]:
        """The names of some rows, and the condition that picks them."""
        key = self.rng.choice([self.sheet.key] if self.sheet.key else [])
        texts = self.rng.sample(list(key.column.rows_with_text), count)
        said, values = map(list, zip(*(self.value(key, text) for text in texts), strict=True))
        for place, text in enumerate(said):
            part = self.rng.choice(text.split())
            is_unique = sum(part.lower() in other.lower() for other in key.column.texts) == 1
            if self.spoil:
                said[place] = self.pick(
                    coin(self.rng), f"{text.split()[0]} {coin(self.rng)}", f"{text[:-1]}987"
                )
            elif re.fullmatch(r"[\w-]*\d", text):
                said[place] = self.pick(
                    f"{self.sheet.nouns[0]} (||number |#){text}", *[text] * (not text.isdigit())
                )
            elif is_unique and len(part) > 3 and self.rng.random() < 0.25:
                said[place] = part
            elif key.speech.get("cells") == "thing":
                said[place] = self.pick("the ", "the ", "a ", "") + text
        return said, Condition(key.place, "=", tuple(values))

    def naming(self) -> Field:
        return self.sheet.key or self.rng.choice(
            [each for each in self.sheet.fields if each.place == self.sheet.table.sample.label]
        )

    def superlatives(self, field: Field, high: bool) -> list[str]:
        """Adjectives such as "cheapest", unless another column would answer to them too."""
        others = {
            word
            for each in self.sheet.fields
            if each != field
            for end in ("high", "low")
            for word in each.says(end)
        }
        return [word for word in field.says("high" if high else "low") if word not in others]

    def having(self, field: Field, high: bool) -> str:
        if field in self.times:
            return self.pick(f"the {'(latest|most recent)' if high else 'earliest'} {field.name}")
        counted = [f"the {MOST[high]} {each}" for each in field.says("counts") * 2]
        counted += [f"the {MOST[high]} {field.name}"] * ("adds" in field.speech or not field.speech)
        return self.pick(*[f"the {ENDS[high]} {self.name(field)}"] * 2, *counted)
