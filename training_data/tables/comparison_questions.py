"""Templates of questions that compare two things, or that yes or no answers."""

from pipeline.answerers.tables.programs import Condition, Operation, Program
from training_data.tables.filters import Filter
from training_data.tables.phrasing import Asked, Phrasing
from training_data.tables.spreadsheets import Field, plural


class ComparisonQuestions(Phrasing):
    def _two_groups(self) -> tuple[Field, str, str, Condition]:
        field = self.rng.choice(self.categories)
        (one, first), (other, second) = (
            self.value(field, text) for text in self.rng.sample(field.column.examples, 2)
        )
        if field.column.kind == "number" and not field.column.holds_years:
            one, other = f"{field.name} {one}", f"{field.name} {other}"
        return field, one, other, Condition(field.place, "=", (first, second))

    def comparison_of_two(self) -> Asked:
        field, high = self.rng.choice(self.measures), self.rng.random() < 0.7
        more, name = "(higher|larger|greater|bigger)" if high else "(lower|smaller)", self.name(field)
        if self.sheet.key and self.rng.random() < 0.65:
            (one, other), condition = self.row(2)
            adjectives = field.says("more" if high else "less")
            tests = [f"has (the|a) {more} {name}", *(f"is {each}" for each in adjectives * 2)]
            tests += [f"{verb} {'more' if high else 'less'}" for verb in field.says("most")[:1]]
            tests += [f"has {'more' if high else 'fewer'} {each}" for each in field.says("counts")]
            test = self.pick(*tests)
            text = self.pick(
                *[f"(which|who|which one|which {self.sheet.nouns[0]}) {test}, {one} or {other}"] * 3,
                f"(between|of) {one} and {other}, which {test}",
            )
            return Asked(
                text,
                Program(
                    (condition,), Operation("extreme", self.sheet.key.place, field.place, descending=high)
                ),
            )
        target, one, other, condition = self._two_groups()
        aggregate = self.rng.choice(["count", "sum", "average"])
        had = {
            "count": f"{'more' if high else 'fewer'} {plural(self.sheet.nouns[0])}",
            "sum": f"(the|a|) {more} total {name}",
            "average": f"(the|a) {more} average {name}",
        }[aggregate]
        text = self.pick(
            f"(which|who|which {target.name}) (has|had) {had}, {one} or {other}",
            f"(does|did) {one} or {other} have {had}",
        )
        return Asked(
            text,
            Program(
                (condition,),
                Operation(
                    "top group", target.place, None if aggregate == "count" else field.place, aggregate, high
                ),
            ),
        )

    def difference(self) -> Asked:
        field = self.rng.choice(self.measures)
        name, aggregate, draw = self.name(field), "sum", self.rng.random()
        if draw < 0.15:
            other_field = self.rng.choice([each for each in self.measures if each != field])
            said, condition = self.row()
            text = self.pick(
                f"what is the (difference|gap) between (the|) {field.name} "
                f"and (the|) {other_field.name} (for|of) {said[0]}"
            )
            return Asked(
                text, Program((condition,), Operation("gap", measure=field.place, second=other_field.place))
            )
        if self.sheet.key and draw < 0.7:
            (one, other), condition = self.row(2)
            templates = [
                f"how much {each} is {one} than {other}" for each in field.says("more") + field.says("less")
            ]
            templates += [
                f"how much (more|less) (does|did) {one} {verb.removesuffix('s')} than {other}"
                for verb in field.says("most")[:1]
            ]
        else:
            _, one, other, condition = self._two_groups()
            aggregate, templates = self.rng.choice(["count", "sum", "average"]), []
            name = {
                "count": f"the number of {plural(self.sheet.nouns[0])}",
                "sum": f"(total|total|) {name}",
                "average": f"average {name}",
            }[aggregate]
            templates += (
                [
                    f"how many (more|fewer) {plural(self.sheet.nouns[0])} (does {one} "
                    f"have than {other}|are (there|) in {one} than (in|) {other})"
                ]
                * 4
                * (aggregate == "count")
            )
        templates += [
            f"how many (more|fewer) {each} (does|did) {one} have than {other}"
            for each in field.says("counts")
            if aggregate == "sum"
        ]
        templates += [
            f"what (is|was) the (difference in {name}|{name} "
            f"difference|difference in {name}) between {one} and {other}",
            f"what is the difference between the {name} (of|in|for) {one} and {other}",
        ]
        templates += [
            f"(by|) how much (higher|lower|more|greater) (is|was) "
            f"the {name} (of|in|for) {one} (than|compared to) {other}",
            f"compare the {name} (of|in|for) {one} (and|with|vs) {other}",
        ]
        return Asked(
            self.pick(*templates),
            Program(
                (condition,),
                Operation("difference", None, None if aggregate == "count" else field.place, aggregate),
            ),
        )

    def exists(self) -> Asked:
        filters = self.filters(0, 3, 1)
        if (
            self.rng.random() < 0.6
            and len(filters) == 1
            and filters[0].predicate.startswith(("are ", "have ", "were "))
        ):
            (x,), condition = self.row()
            verb, rest = filters[0].predicate.split(" ", 1)
            having = f"has {x} {rest}" if rest.startswith("been") else f"does {x} have {rest}"
            text = {"are": f"is {x} {rest}", "were": f"was {x} {rest}", "have": having}[verb]
            return Asked(text, Program((condition, filters[0].condition), Operation("exists")))
        return self.fill(
            "((are|were) there any {np}|do we have any {np}|is there (a|any) {np1})",
            filters,
            Operation("exists"),
        )

    def beside_a_row(self) -> Asked:
        field, test = self.rng.choice(self.measures), self.rng.choice("<>")
        (x, other), pair = self.row(2)
        key, named, subject = (
            self.naming(),
            pair._replace(values=pair.values[:1]),
            pair._replace(values=pair.values[1:]),
        )
        value = field.column.values[self.sheet.table.sample.rows_where(named).bit_length() - 1]
        more = "(higher|greater|larger)" if test == ">" else "(lower|smaller)"
        predicate = self.pick(
            f"have a {more} {self.name(field)} than {x}",
            *(f"are {each} than {x}" for each in field.says("more" if test == ">" else "less")),
        )
        if value is None:
            raise ValueError("a blank cell")
        beside = Filter(Condition(field.place, test, (value,)), "", predicate)
        if self.rng.random() < 0.45:
            verb, rest = predicate.split(" ", 1)
            texts = [f"is {other} {rest}" if verb == "are" else f"does {other} have {rest}"]
            texts += [
                f"does {other} {each.removesuffix('s')} {'more' if test == '>' else 'less'} than {x}"
                for each in field.says("most")[:1]
            ]
            return Asked(self.pick(*texts), Program((subject, beside.condition), Operation("exists")))
        template, operation = self.rng.choice(
            [
                ("how many {np} {pred}", Operation("count")),
                ("which {np} {pred}", Operation("list", key.place)),
            ]
        )
        return self.fill(template, [beside], operation)
