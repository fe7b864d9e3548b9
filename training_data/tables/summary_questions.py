"""Templates of questions that count, add up or group rows."""

from pipeline.answerers.tables.programs import Operation, Program
from training_data.tables.phrasing import AGGREGATES, EACH, ENDS, MOST, SEEN, WHAT, Asked, Phrasing
from training_data.tables.spreadsheets import Field, plural


class SummaryQuestions(Phrasing):
    def count(self) -> Asked:
        filters = self.filters(1.2, 6, 3.5, 0.6)
        templates = [
            f"how many {{np}} {SEEN} (in total|||||altogether)",
            "(count|count the|number of|total number of) {np}",
        ]
        templates += [
            "what is the (total|) (number|count) of {np}",
            *["how many (|||of the) {np} {pred}"] * 5 * bool(filters),
        ]
        templates += (
            [
                f"how many (rows|records|entries|lines) are (there|) in "
                f"(the|) {self.sheet.table.sample.table.title} (table|file||)"
            ]
            * 2
            * (not filters)
        )
        if filters and filters[-1].after.startswith(("in ", "with", "at ", "on ")):
            templates += [
                f"how many {{np}} (are there|were there|do we have|were recorded) {filters[-1].after}"
            ]
        template = self.rng.choice(templates)
        asked = self.fill(
            template,
            filters[:-1] if template.startswith("how many {np} (are there|were") else filters,
            Operation("count"),
        )
        return asked._replace(program=Program(tuple(each.condition for each in filters), Operation("count")))

    def aggregate(self) -> Asked:
        field = self.rng.choice(self.measures)
        adds = "adds" in field.speech
        aggregate = self.rng.choices(list(AGGREGATES), [8 if adds else 2.5, 6, 0.9, 0.5])[0]
        name, filters = (
            self.name(field),
            self.filters(2.5, 6, 2.5, 0.3, besides=(field,) * (self.rng.random() < 0.9)),
        )
        templates = [f"{WHAT} (the|the|the|our|) {AGGREGATES[aggregate]} {name} {self.scope()}"] * 4
        if aggregate == "sum":
            templates += [
                *field.says("sum"),
                f"(add up|sum|total up|sum up) (the|all the|) {name} {self.scope()}",
            ]
            templates += [
                f"how many {each} (were there|are there|did we "
                f"have|were recorded) (in total|altogether|) {{f}}"
                for each in field.says("counts") * adds * 2
            ]
            templates += [
                f"how many {each} do (the|all the|) {{np}} have (in total|altogether|combined)"
                for each in field.says("counts")
            ]
        elif aggregate == "average":
            templates += [
                *field.says("mean"),
                f"(on average, what is the {name} {self.scope()}|"
                f"what is the {name} {self.scope()} on average)",
            ]
            templates += [
                f"(what is the average number of {each} {self.scope()}|"
                f"how many {each} do {{np}} have on average)"
                for each in field.says("counts") * 2
            ]
        templates += [f"{WHAT} the {name} range {self.scope()}"] * 2 * (aggregate == "range")
        if len(filters) == 1 and filters[0].before and self.rng.random() < 0.15:
            text = self.pick(
                f"{WHAT} (the {AGGREGATES[aggregate]} {filters[0].before}|"
                f"{filters[0].before}'s {AGGREGATES[aggregate]}) {name}"
            )
            return Asked(
                text, Program((filters[0].condition,), Operation("aggregate", None, field.place, aggregate))
            )
        return self.fill(
            self.rng.choice(templates), filters, Operation("aggregate", None, field.place, aggregate)
        )

    def _grouping(self) -> tuple[Field, str, str]:
        field = self.rng.choice(
            self.categories * 2 + [each for each in self.times[:1] if each.column.kind == "date"]
        )
        period = self.rng.choice(["month", "month", "year"]) if field.column.kind == "date" else ""
        if period and any(each.name == period for each in self.sheet.fields):
            raise ValueError("a column has that name")
        return field, period or self.name(field), period

    def groups(self) -> Asked:
        target, group, period = self._grouping()
        filters, aggregate = (
            self.filters(8, 2, besides=(target,)),
            self.rng.choices(["count", "sum", "average", "max", "min"], [4, 4, 4, 0.5, 0.3])[0],
        )
        if aggregate == "count":
            template = (
                f"(how many {{np}} (are there|) {EACH} {group}|(count|number of|count of|"
                f"breakdown of) {{np}} {EACH} {group}|how many {{np}} does each {group} have)"
            )
            return self.fill(
                template, filters, Operation("group", target.place, None, "count", period=period)
            )
        field = self.rng.choice(self.measures)
        word = AGGREGATES.get(aggregate) or ENDS[aggregate == "max"]
        word = f"({word}|)" if aggregate == "sum" and "adds" in field.speech else word
        template = self.pick(
            *[f"{WHAT} (the|) {word} {self.name(field)} {EACH} {group} {{f}}"] * 5,
            f"for each {group}, what is the {word} {field.name} {{f}}",
        )
        return self.fill(
            template, filters, Operation("group", target.place, field.place, aggregate, period=period)
        )

    def top_group(self) -> Asked:
        target, group, period = self._grouping()
        filters, high = self.filters(7, 3, 0.3, besides=(target,)), self.rng.random() < 0.7
        aggregate, limit = self.rng.choice(["count", "sum", "average"]), self.rng.choice([1] * 9 + [3, 5])
        which = (
            f"(which|which|what|in which) {group}"
            if limit == 1
            else f"which {self.number(limit)} {plural(group)}"
        )
        which = self.pick(which, "who") if "who" in target.speech and limit == 1 else which
        field = None if aggregate == "count" else self.rng.choice(self.measures)
        if field is None:
            common = f"{'most' if high else 'least'} (common|frequent|popular)"
            templates = [
                f"{which} (has|had|has|had|made|got|saw) the "
                f"({MOST[high]}|{MOST[high]}|{ENDS[high]} number of) {{np}}"
            ] * 3
            size = "(biggest|largest)" if high else "smallest"
            templates += [f"(which {group} is the {size}|what is the {size} {group})"] * (
                limit == 1 and self.sheet.holds_people and not filters
            )
            templates += [
                f"what (is|was) the {common} {group} {self.scope()}",
                f"{which} (is (the|) {common}|(appears|occurs|is "
                f"used) {'most' if high else 'least'} often) {{f}}",
            ] * (limit == 1)
        else:
            name, word = (
                self.name(field),
                "(total|combined|overall)" if aggregate == "sum" else "(average|average|mean)",
            )
            templates = [f"{which} (has|had) the {ENDS[high]} {word} {name} {{f}}"] * 3
            adverb = "(in total|overall|altogether)" if aggregate == "sum" else "on average"
            templates += [f"{which} (has|had) {self.having(field, high)} {adverb} {{f}}"]
            templates += [
                f"{which} has the {each} {{np}} on average"
                for each in self.superlatives(field, high)[:1]
                if aggregate == "average"
            ]
            if aggregate == "sum" and "adds" in field.speech:
                templates += [f"{which} (has|had|generated) {self.having(field, high)} {{f}}"] * 3
                templates += [
                    f"{which} {verb} the {'most' if high else 'least'} {{f}}" for verb in field.says("most")
                ]
                word = f"({word}|)"
            templates += (
                [
                    f"(what are the|show the|) {'top' if high else 'bottom'} "
                    f"{limit} {plural(group)} by {word} {name} {{f}}"
                ]
                * 4
                * (limit > 1)
            )
        operation = Operation(
            "top group", target.place, field and field.place, aggregate, high, limit, period=period
        )
        return self.fill(self.rng.choice(templates), filters, operation)

    def distinct(self) -> Asked:
        field = self.rng.choice(self.categories)
        names, filters = plural(self.name(field)), self.filters(7, 2, besides=(field,))
        if self.rng.random() < 0.3:
            template = (
                f"((which|what) {names} (are there|appear|do we have|are listed|are "
                f"included)|(list|what are) (the|all the) (different|unique|) {names}) {{f}}"
            )
            return self.fill(template, filters, Operation("list", field.place))
        kind = "(different|distinct|unique|different|||)"
        template = self.pick(
            *[f"how many {kind} {names} ({SEEN}|are there|appear|are represented|are covered) {{f}}"] * 4,
            f"(what is the|) number of {kind} {names} {{f}}",
        )
        return self.fill(template, filters, Operation("distinct", field.place))

    def share(self) -> Asked:
        filters, opening = (
            self.filters(0, 1),
            "what (percentage|percentage|percent|share|proportion|fraction|%) of (the|all||)",
        )
        if self.rng.random() < 0.75:
            return self.fill(f"{opening} {{np}} {{pred}}", filters, Operation("share"))
        field = self.rng.choice([each for each in self.measures if "adds" in each.speech])
        return self.fill(
            f"{opening} (total|) {field.name} (is|was|comes) {{f}}",
            filters,
            Operation("share", measure=field.place),
        )
