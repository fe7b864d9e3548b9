"""Templates of questions whose answers are cells of rows."""

import re

from pipeline.answerers.tables.candidates import LONGEST_RANKING
from pipeline.answerers.tables.programs import ORDER, Condition, Operation, Program
from training_data.tables.filters import Filter, is_category
from training_data.tables.phrasing import ENDS, WHAT, Asked, Phrasing
from training_data.tables.spreadsheets import Field, plural


class RowQuestions(Phrasing):
    def lookup(self) -> Asked:
        field, other = self.rng.sample([each for each in self.sheet.fields if each != self.sheet.key], 2)
        name, operation = self.name(field), Operation("list", field.place)
        if not self.sheet.key or self.rng.random() < 0.1:
            return self._lookup_by_cells(field)
        (x,), condition = self.row(1) if self.rng.random() < 0.95 else self._two_rows(" and ")
        templates = [f"{WHAT} the {name} (of|of|for) {x}"] * 3 + [f"{WHAT} {x}'s {name}", f"{x} {name}"]
        templates += [f"(what|which) {name} (does {x} have|is {x} (in|)|is listed for {x})"]
        templates += [
            each.replace("{x}", x).replace("{verb}", self.verb(field)) for each in field.says("ask") * 2
        ]
        templates += [f"how many {each} (does|did) {x} have" for each in field.says("counts") * 4]
        if self.rng.random() < 0.07:
            templates = [f"what (is|are) the {name} and (the|) {other.name} (of|for) {x}"]
            operation = operation._replace(second=other.place)
        return Asked(self.pick(*templates), Program((condition,), operation))

    def _lookup_by_cells(self, field: Field) -> Asked:
        """Where no one cell names a row, a few do: "the population of Chile in 1990"."""
        sample = self.sheet.table.sample
        row, rows, filters = self.rng.randrange(len(sample.ids)), sample.body, list[Filter]()
        for each in self.rng.sample(pool := self.times[:1] + self.categories[:3], len(pool)):
            if (
                each != field
                and rows.bit_count() > 1
                and each.column.texts[row] in each.column.rows_with_text
            ):
                is_time = each in self.times
                filters.append(
                    self.time(each, "=", row)
                    if is_time
                    else self.category(each, "=", cell=each.column.texts[row])
                )
                rows &= sample.rows_where(filters[-1].condition)
        if (
            rows.bit_count() != 1
            or self.spoil
            or len({each.condition.column for each in filters}) < len(filters)
        ):
            raise ValueError("no single row")
        filters.sort(
            key=lambda each: (
                not each.condition.is_textual,
                sample.columns[each.condition.column].holds_years,
            )
        )
        if filters[0].condition.is_textual and self.rng.random() < 0.5:
            filters[0] = filters[0]._replace(after=self.pick("of ", "for ") + filters[0].value)
        templates = [f"what (is|was|was) the {self.name(field)} {self.pick('{f}', self.scope())}"] * 2
        templates += [f"how many {each} (were there|were recorded) {{f}}" for each in field.says("counts")]
        return self.fill(self.rng.choice(templates), filters, Operation("list", field.place))

    def _two_rows(self, joint: str) -> tuple[list[str], Condition]:
        said, condition = self.row(2)
        return [joint.join(said)], condition

    def listing(self) -> Asked:
        filters = self.filters(0.1, 6, 2.5, 0.2)
        templates = [
            "(list|list the|list all|show|show me the|show all|name the|find|give me the|what are the) {np}"
        ]
        templates += ["(which|which|what) {np} {pred}"] * 3 * bool(filters)
        if self.rng.random() < 0.2:
            field = self.rng.choice(
                [
                    each
                    for each in self.sheet.fields
                    if each.place not in {f.condition.column for f in filters}
                ]
            )
            template = f"(what are|list|show|give me) the {plural(self.name(field))} (of|for) (the|) {{np}}"
            return self.fill(template, filters, Operation("list", field.place))
        if len(filters) == 1 and self.sheet.key and self.rng.random() < 0.3:
            verb, _, rest = filters[0].predicate.partition(" ")
            verb = {"are": "is", "were": "was", "have": "has"}.get(
                verb, verb + "s" * (not verb.endswith(("d", "s", "t")))
            )
            templates = [
                f"{'who' if self.sheet.holds_people else f'which {self.sheet.nouns[0]}'} {verb} {rest}"
            ]
        return self.fill(self.rng.choice(templates), filters, Operation("list", self.naming().place))

    def extreme_row(self) -> Asked:
        field, high = self.rng.choice(self.measures * 2 + self.times), self.rng.random() < 0.62
        filters, having = self.filters(6, 3, 0.5, besides=(field,)), self.having(field, high)
        adjectives, skip = self.superlatives(field, high), self.rng.choices([0, 1, 2], [20, 1, 0.4])[0]
        rank = ["", self.pick("second ", "2nd "), "third "][skip]
        having, adjectives = having.replace("the ", f"the {rank}", 1), [rank + each for each in adjectives]
        if not self.sheet.key or self.rng.random() < 0.25:
            target = self.rng.choice([each for each in self.sheet.fields if each != field])
            one = self.pick(f"the {{np1}} with {having}", *(f"the {each} {{np1}}" for each in adjectives))
            templates = [
                f"what (is|was) the {self.name(target)} of {one}",
                f"(which|what) {self.name(target)} (is|has|had) {one}",
            ]
            templates += [
                each.replace("{x}", one).replace("{verb}", self.verb(target)) for each in target.says("ask")
            ]
            if target.column.kind == "date":
                templates += [
                    f"(when|on what date|on which day) (was|did we have) {having} {{f}}",
                    f"(which|what) (day|date) had {having} {{f}}",
                ] * 2
            elif not is_category(target) or "adds" not in field.speech:
                templates += [f"(which|what) {self.name(target)} (has|had) {having} {{f}}"] * (
                    target not in self.measures
                )
        else:
            target = self.sheet.key
            which = (
                "(who|who|which {np1})"
                if self.sheet.holds_people and not filters
                else "(which|which|what) {np1}"
            )
            templates = [f"{which} (has|has|had) {having}"] * 2 + [
                f"(what is|show|find|name|) the {{np1}} with {having}"
            ]
            templates += [
                f"{which} {verb} the {rank}{'most' if high else 'least'}" for verb in field.says("most")[:1]
            ]
            templates += (
                [f"{which} has (been|worked) (here|with us|) the longest"]
                * 3
                * ("stays" in field.speech and not high and not skip)
            )
            templates += [
                f"({which} (is|was) the {each}|(what|which|who) (is|was) the {each} {{np1}})"
                for each in adjectives
            ]
        operation = Operation("extreme", target.place, field.place, descending=high, skip=skip)
        return self.fill(self.rng.choice(templates), filters, operation)

    def extreme_value(self) -> Asked:
        field, high = self.rng.choice(self.measures * 4 + self.times), self.rng.random() < 0.55
        filters, having = self.filters(5, 4, 1, besides=(field,)), self.having(field, high)
        having = re.sub(r"the (most|least|fewest)", f"the {self.pick(ENDS[high])} number of", having)
        templates = [f"{WHAT} {having} (recorded|ever|||||) {self.scope()}"] * 4
        for adjective in self.superlatives(field, high):
            templates += [
                each.replace("{x}", f"the {adjective} {{np1}}").replace("{verb}", self.verb(field))
                for each in field.says("ask")[:1]
            ]
            templates += [f"{WHAT} the {adjective} {field.name} {self.scope()}"]
            templates += [f"{WHAT} the {adjective} {{np1}}"] * (not self.sheet.key)
        return self.fill(
            self.rng.choice(templates),
            filters,
            Operation("extreme", field.place, field.place, descending=high),
        )

    def top_rows(self) -> Asked:
        field, high, limit = (
            self.rng.choice(self.measures),
            self.rng.random() < 0.7,
            self.rng.choice([2, 3, 3, 5, 5, 10]),
        )
        count, filters, target = (
            self.number(limit),
            self.filters(7, 2, besides=(field,)),
            self.sheet.key or field,
        )
        opening = "(what are|list|show|show me|give me|name|which are|) the"
        templates = [
            f"{opening} {'top' if high else 'bottom'} {count} "
            f"{{np}} (by|in terms of|ranked by) {self.name(field)}"
        ]
        templates += [f"(which {count} {{np}} have|{opening} {count} {{np}} with) {self.having(field, high)}"]
        templates += [
            f"{opening} (top|||) {count} {each} {{np}}" for each in self.superlatives(field, high)[:2]
        ]
        if not self.sheet.key or self.rng.random() < 0.15:
            target, templates = field, [f"{opening} {count} {ENDS[high]} {plural(field.name)} {{f}}"]
        return self.fill(
            self.rng.choice(templates),
            filters,
            Operation("extreme", target.place, field.place, "", high, limit),
        )

    def sorting(self) -> Asked:
        field, high = self.rng.choice(self.measures), self.rng.random() < 0.75
        way = (
            "(||, highest first|, descending| from highest to lowest)"
            if high
            else "(, lowest first| in ascending order| from lowest to highest)"
        )
        template = (
            f"((sort|rank|order|list) (the|all|) {{np}} by|(list|show) (the|"
            f") {{np}} (sorted|ranked|ordered) by) {self.name(field)}{way}"
        )
        operation = Operation("extreme", self.naming().place, field.place, "", high, LONGEST_RANKING)
        return self.fill(template, self.filters(4, 1, besides=(field,)), operation)

    def by_order(self) -> Asked:
        key, high = self.naming(), self.rng.random() < 0.5
        template = (
            f"(what|which|who) is the {'last' if high else 'first'} "
            f"{{np1}} (listed|in the list|in the table|on the sheet)"
        )
        return self.fill(
            template, self.filters(4, 1), Operation("extreme", key.place, ORDER, descending=high)
        )
