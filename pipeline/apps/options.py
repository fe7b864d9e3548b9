"""The options that several commands share, each declared once. Light to import."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from knowledge import Filters, UserError
from knowledge.dates import date_range
from pipeline.settings import Settings

Directory = Annotated[
    Path | None,
    Option(
        "--kb",
        envvar="GROUNDCHAT_KB",
        metavar="DIR",
        help="The knowledge base's folder. Without it, the one in your data folder.",
    ),
]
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


@shared(filters=filter_options)
def turn_options(
    filters: Filters,
    generator: Annotated[
        str | None, _model("GENERATOR", "The model that words the reply.", "NAME|DIR|URL")
    ] = None,
    selector: Annotated[
        str | None, _model("SELECTOR", "The cross-encoder that picks the evidence.", "NAME|DIR")
    ] = None,
    history: Annotated[
        str | None, _model("HISTORY", "The model that follows the conversation.", "DIR")
    ] = None,
    verify: Annotated[bool, _model("VERIFY", "Let through only what the evidence supports.")] = True,
    knowledge: Annotated[bool, _model("KNOWLEDGE", "Give the generator evidence.")] = True,
) -> Settings:
    return Settings(
        generator=generator,
        selector=selector,
        history=history,
        verify=verify,
        use_knowledge=knowledge,
        filters=filters,
    )
