"""Templates of messages that lean on the turn before."""

from pipeline.answerers.tables.programs import Condition, Context, Operation, Program
from training_data.tables.phrasing import Asked
from training_data.tables.questions import QuestionWriter
from training_data.tables.spreadsheets import plural

_ABOUT = "(what about|what about|how about|and|and what about|and for|same for|now)"


def turn_before(writer: QuestionWriter) -> Context:
    kinds = [writer.lookup, writer.lookup, writer.aggregate, writer.count, writer.extreme_row, writer.listing]
    program, key = writer.rng.choice([*kinds, writer.question, writer.top_group])().program, writer.sheet.key
    if program.operation.kind == "extreme" and key:
        return Context(program, writer.row()[1])
    if program.operation.kind == "top group" and not program.operation.period:
        return Context(
            program, writer.category(writer.sheet.fields[program.operation.target or 0], "=").condition
        )
    return Context(program)


def follow_up(writer: QuestionWriter, context: Context) -> Asked:
    (conditions, operation), rng, key = context.program, writer.rng, writer.sheet.key
    fields = {field.place: field for field in writer.sheet.fields}
    is_one_row = bool(key and conditions and conditions[0].column == key.place and conditions[0].test == "=")
    rows = (context.subject,) if context.subject else conditions

    def refined(condition: Condition, *templates: str) -> Asked:
        kept = tuple(each for each in conditions if each.column != condition.column)
        return Asked(writer.pick(*templates), Program((*kept, condition), operation))

    def another_value() -> Asked:
        writer.spoil = rng.random() < 0.1
        if is_one_row:
            (x,), condition = writer.row()
            return refined(condition, f"{_ABOUT} {x}")
        field = rng.choice(
            [fields[each.column] for each in conditions] * 3 + writer.categories + writer.times
        )
        if field.place == operation.target:
            raise ValueError("it was asked for")
        if field in writer.categories:
            new = writer.category(field, "=", writer.spoil and field.column.kind == "text")
            writer.spoil &= field.column.kind == "text"
        else:
            new, writer.spoil = (
                (writer.time if field in writer.times else writer.comparison)(
                    rng.choice([each for each in writer.times + writer.measures if each == field])
                ),
                False,
            )
        return refined(
            new.condition,
            f"{_ABOUT} {new.value}",
            f"{_ABOUT} {new.value}",
            f"(and|what about|how about|) {new.after}",
        )

    def narrower() -> Asked:
        new = writer.any_filter({each.column for each in conditions} | {operation.target or 0})
        ones = (
            f"(the|) {new.before} (ones|ones|{plural(writer.sheet.nouns[0])})"
            if new.before
            else f"(those|the ones|) {new.after}"
        )
        if is_one_row:
            raise ValueError("one row already")
        if conditions and rng.random() < 0.35:
            text = writer.pick(f"(and|) how many of (those|them|these) {new.predicate}")
            return Asked(text, Program((*conditions, new.condition), Operation("count")))
        return refined(
            new.condition,
            f"(only|just|now only|and just|but only|only for|what about) {ones}",
            f"{new.before or new.after} only",
        )

    def another_column() -> Asked:
        if is_one_row or (context.subject and operation.kind == "extreme"):
            field = rng.choice([each for each in fields.values() if each != key])
            its, it = (
                ("(his|her|their)", "(he|she)")
                if writer.sheet.holds_people
                else ("its", "(it|it|that one|that)")
            )
            templates = [f"(and|and|what is|what's|what about|and what is) {its} {writer.name(field)}"] * 3
            templates += [
                f"(and|what about) the {writer.name(field)}",
                f"what {field.name} (is|does) {it} (have|)",
            ]
            templates += [
                "(and|) " + each.replace("{x}", it).replace("{verb}", writer.verb(field))
                for each in field.says("ask")
            ]
            return Asked(writer.pick(*templates), Program(rows, Operation("list", field.place)))
        field = rng.choice([each for each in writer.measures if operation.measure not in (None, each.place)])
        if operation.kind not in ("aggregate", "group"):
            raise ValueError("unclear")
        return Asked(
            writer.pick(f"{_ABOUT} (the|) {field.name}"),
            Program(conditions, operation._replace(measure=field.place)),
        )

    def another_operation() -> Asked:
        options: list[tuple[str, tuple[Condition, ...], Operation]] = []
        if operation.kind in ("extreme", "top group") and operation.limit == 1 and not operation.skip:
            ends = (
                "(lowest|least|smallest|fewest|minimum)"
                if operation.descending
                else "(highest|most|largest|maximum)"
            )
            options += [
                (
                    f"(and|what about|and which has) the {ends}",
                    conditions,
                    operation._replace(descending=not operation.descending),
                )
            ] * 4
        if operation.kind == "aggregate":
            for name, word in (("sum", "total"), ("average", "(average|mean)"), ("median", "median")):
                options.append(
                    (
                        f"(and|what about|and what is) the {word}",
                        conditions,
                        operation._replace(aggregate=name),
                    )
                )
            for high, word in ((True, "(highest|maximum|largest)"), (False, "(lowest|minimum|smallest)")):
                options.append(
                    (
                        f"(and|what about) the {word}",
                        conditions,
                        Operation("extreme", operation.measure, operation.measure, descending=high),
                    )
                )
            group = rng.choice(writer.categories)
            if operation.aggregate in ("sum", "average"):
                options.append(
                    (
                        f"(and|break that down|split it|now|) (by|per) {group.name}",
                        conditions,
                        operation._replace(kind="group", target=group.place),
                    )
                )
        if rows and not is_one_row and operation.kind != "extreme":
            field = rng.choice(writer.measures)
            options.append(
                ("(and|) how many (is that|are there|of them are there|were there)", rows, Operation("count"))
            )
            for name, word in (("sum", "total"), ("average", "average")):
                options.append(
                    (
                        f"(and|what is|what's) (their {word} {field.name}|"
                        f"the {word} {field.name} (of|for) (those|them|these))",
                        rows,
                        Operation("aggregate", None, field.place, name),
                    )
                )
            if key:
                options += [
                    (
                        "(which ones|list them|which are they|show them|"
                        "who are they|name them|which ones are those)",
                        rows,
                        Operation("list", key.place),
                    )
                ] * 2
                options.append(
                    (
                        f"which of (them|those|these) has the highest {field.name}",
                        rows,
                        Operation("extreme", key.place, field.place, descending=True),
                    )
                )
        template, kept, new = rng.choice(options)
        return Asked(writer.pick(template), Program(kept, new))

    return rng.choice(
        [
            another_value,
            another_value,
            narrower,
            another_column,
            another_column,
            another_operation,
            another_operation,
        ]
    )()
