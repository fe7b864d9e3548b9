"""The options that several commands share, each declared once. Light to import."""

import datetime
import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from knowledge import Filters, UserError
from knowledge.dates import date_range
from knowledge.paths import is_url
from pipeline import notebooks
from pipeline.runtime.disclosure import disclose
from pipeline.settings import Settings
from pipeline.training.options import TrainingOptions

AsJson = Annotated[bool, Option("--json", help="Print a JSON record per line.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as gb18030.")]


def shared(**builders: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """With `@shared(name=function)`, a command takes the function's options and gets its result as `name`."""
    groups = {name: inspect.signature(build).parameters for name, build in builders.items()}

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_groups(**values: Any) -> Any:
            for name, build in builders.items():
                values[name] = build(**{option: values.pop(option) for option in groups[name]})
            return command(**values)

        own = [item for item in inspect.signature(command).parameters.values() if item.name not in groups]
        every = own + [item for group in groups.values() for item in group.values()]
        # typer finds a command's options in these two attributes.
        signature = inspect.Signature([item.replace(kind=item.KEYWORD_ONLY) for item in every])
        with_groups.__signature__ = signature  # type: ignore[attr-defined]
        with_groups.__annotations__ = {item.name: item.annotation for item in every}
        return with_groups

    return decorate


def _filter(metavar: str, variable: str, meaning: str) -> Any:
    return Option(metavar=metavar, envvar=f"GROUNDCHAT_{variable}", help=meaning, rich_help_panel="Filters")


def _model(variable: str, meaning: str, metavar: str | None = None) -> Any:
    return Option(metavar=metavar, envvar=f"GROUNDCHAT_{variable}", help=meaning, rich_help_panel="Models")


def _survey(meaning: str, *names: str) -> Any:
    return Option(*names, help=meaning, rich_help_panel="For the survey's models")


def knowledge_options(
    context: typer.Context,
    kb: Annotated[
        Path | None,
        Option(
            "--kb",
            envvar="GROUNDCHAT_KB",
            metavar="DIR",
            help="The knowledge base's folder. Without it, the one in your data folder.",
        ),
    ] = None,
    notebook: Annotated[
        str | None,
        Option(
            envvar="GROUNDCHAT_NOTEBOOK", metavar="NAME", help="A named knowledge base in your data folder."
        ),
    ] = None,
) -> Path | None:
    """The folder that the user chose, if any."""
    if kb is not None and notebook is not None:
        kb_origin, notebook_origin = (context.get_parameter_source(name) for name in ("kb", "notebook"))
        if kb_origin is None or kb_origin == notebook_origin:
            raise typer.BadParameter("choose either --kb or --notebook")
        if kb_origin.name == "COMMANDLINE":  # an option wins over a variable
            return kb
    try:
        return kb if notebook is None else notebooks.directory(notebook)
    except UserError as error:
        raise typer.BadParameter(str(error)) from error


def filter_options(
    source: Annotated[
        list[str] | None,
        Option(
            metavar="PATH", help="Use only this file, folder or URL. Repeatable.", rich_help_panel="Filters"
        ),
    ] = None,
    since: Annotated[str | None, _filter("DATE", "SINCE", "Use only documents dated then or later.")] = None,
    until: Annotated[
        str | None, _filter("DATE", "UNTIL", "Use only documents dated then or earlier.")
    ] = None,
) -> Filters:
    filters = Filters(tuple(source or ()), since, until)
    try:
        date_range(filters)  # before any model loads
    except UserError as error:
        raise typer.BadParameter(str(error)) from error
    return filters


def model_options(
    generator: Annotated[
        str | None, _model("GENERATOR", "The model that words the reply.", "NAME|DIR|URL")
    ] = None,
    selector: Annotated[
        str | None, _model("SELECTOR", "The cross-encoder that picks the evidence.", "NAME|DIR")
    ] = None,
    history: Annotated[
        str | None, _model("HISTORY", "The model that follows the conversation.", "DIR")
    ] = None,
    verifier: Annotated[
        str | None, _model("VERIFIER", "The model that checks replies, and says yes or no.", "DIR")
    ] = None,
    verify: Annotated[bool, _model("VERIFY", "Let through only what the evidence supports.")] = True,
    knowledge: Annotated[bool, _model("KNOWLEDGE", "Give the generator evidence.")] = True,
) -> Settings:
    if generator and is_url(generator):  # here too, since a batch's workers keep quiet
        disclose(generator)
    return Settings(
        generator=generator,
        selector=selector,
        history=history,
        verifier=verifier,
        verify=verify,
        use_knowledge=knowledge,
    )


@shared(models=model_options, filters=filter_options)
def turn_options(
    models: Settings,
    filters: Filters,
    today: Annotated[
        str | None, _filter("DATE", "TODAY", 'The day that "last week" and the like are counted from.')
    ] = None,
) -> Settings:
    try:
        day = datetime.date.fromisoformat(today) if today else None
    except ValueError:
        raise typer.BadParameter(f"--today {today!r} is not a day; write it as 2025-01-31.") from None
    return replace(models, filters=filters, today=day)


def training_options(
    max_steps: Annotated[int | None, Option(min=1, help="Stop after this many updates.")] = None,
    max_minutes: Annotated[float | None, Option(min=0.01, help="Stop after this long.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the data.")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Rows in an update.")] = None,
    learning_rate: Annotated[float | None, Option(min=1e-9, help="The peak learning rate.")] = None,
    validation: Annotated[
        Path | None, Option(metavar="PATH", help="Rows to validate on. Without it, some are held out.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="NAME|DIR", help="A model in place of the recipe's base.")
    ] = None,
    seed: Annotated[int, Option(help="For shuffling and initial weights.")] = 0,
    resume: Annotated[bool, Option("--resume", help="Continue from the checkpoint in --out.")] = False,
    cpu_time: Annotated[
        bool, Option("--cpu-time", help="Count --max-minutes in processor time, not by the clock.")
    ] = False,
    link_to: Annotated[
        Path | None, Option(metavar="DIR", help="A knowledge base to search for rows that have no knowledge.")
    ] = None,
    heads: Annotated[
        bool, Option(help="The generator also learns the dialogue's pattern and the question's type.")
    ] = TrainingOptions.heads,
    preset: Annotated[Literal["tiny", "small", "paper"] | None, _survey("The model's size.")] = None,
    knowledge: Annotated[bool, _survey("Let the model read each row's knowledge.")] = True,
    teacher_forced_draft: Annotated[
        bool,
        _survey(
            "Train ITDD as its authors' code does, on drafts that leak the reply.", "--teacher-forced-draft"
        ),
    ] = False,
) -> TrainingOptions:
    return TrainingOptions(
        max_steps=max_steps,
        max_minutes=max_minutes,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        validation=validation,
        start_from=start_from,
        seed=seed,
        resume=resume,
        cpu_time=cpu_time,
        link_to=link_to,
        heads=heads,
        preset=preset,
        use_knowledge=knowledge,
        teacher_forced_draft=teacher_forced_draft,
    )
