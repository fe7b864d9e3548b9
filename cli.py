"""The `groundchat` command: options in, one library call, result out.

Each command imports what it needs when it runs, so `--help`, `ingest` and `search` start fast.
"""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option
from typer.core import TyperGroup

from knowledge import Filters, UserError
from pipeline.api import Groundchat
from pipeline.apps.extras import require_extra
from pipeline.apps.options import (
    AsJson,
    Encoding,
    filter_options,
    knowledge_options,
    model_options,
    shared,
    training_options,
    turn_options,
)
from pipeline.apps.output import explain, tell
from pipeline.apps.terminal import library, notebooks
from pipeline.settings import Settings
from pipeline.training.options import TrainingOptions


class Commands(TyperGroup):
    """Ends an expected failure with one line, not a traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # The reader has had enough, as with `| head`. Python flushes again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise Exit(0) from None
        except (UserError, OSError) as error:
            tell(f"error: {explain(error)}")
            raise Exit(1) from None


app = typer.Typer(
    cls=Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
kb_app = typer.Typer(no_args_is_help=True, help="List, export, remove or refresh what was ingested.")
app.add_typer(kb_app, name="kb")
notebook_app = typer.Typer(no_args_is_help=True, help="List, rename or delete named knowledge bases.")
app.add_typer(notebook_app, name="notebook")

Sources = Annotated[list[str], Argument(metavar="PATH|URL...", help="Files, folders, web pages or feeds.")]
Watch = Annotated[bool, Option("--watch", help="Keep the ingested folders, files and feeds up to date.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"groundchat {version('groundchat')}")
        raise Exit


@app.callback()
def common_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Chat with your own documents and news, offline, with a quote behind every reply."""


@app.command()
@shared(kb=knowledge_options, settings=turn_options)
def chat(
    kb: Path | None,
    settings: Settings,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH...]", help="Talk about these alone. They are kept only with --kb or --notebook."
        ),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="Keep the conversation under this name, or resume it.")
    ] = None,
    demo: Annotated[bool, Option("--demo", help="Talk about a small fictional town.")] = False,
    watch: Watch = False,
    as_json: AsJson = False,
) -> None:
    """Talk about your documents. Piped input is a message per line."""
    from pipeline.apps.terminal.chat import run_chat

    if demo and paths:
        raise typer.BadParameter("choose either PATH or --demo")
    with Groundchat(kb, settings) as groundchat:
        raise Exit(
            run_chat(
                groundchat,
                paths or [],
                was_named=kb is not None,
                demo=demo,
                name=name,
                as_json=as_json,
                watch=watch,
            )
        )


@app.command()
@shared(kb=knowledge_options, settings=turn_options)
def ask(
    kb: Path | None,
    settings: Settings,
    message: Annotated[str, Argument(help="The question, in quotes.")],
    as_json: AsJson = False,
) -> None:
    """Answer one question."""
    from pipeline.apps.terminal.ask import run_ask

    with Groundchat(kb, settings) as groundchat:
        run_ask(groundchat, message, as_json=as_json)


@app.command()
@shared(kb=knowledge_options, settings=turn_options)
def batch(
    kb: Path | None,
    settings: Settings,
    questions: Annotated[
        Path, Argument(metavar="INPUT", help="JSON Lines, a table, or text with a question per line.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .jsonl or .csv file.")],
    question_field: Annotated[
        str | None, Option(metavar="NAME", help="The column or key that holds the question.")
    ] = None,
    encoding: Encoding = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output and start again.")] = False,
    resume_anyway: Annotated[
        bool, Option("--resume-anyway", help="Continue although the input, models or knowledge changed.")
    ] = False,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Answer in this many processes, each on one core.")
    ] = None,
    ray_address: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run the workers on this Ray cluster."),
    ] = None,
) -> None:
    """Answer a file of questions, in order. Run it again to resume."""
    from pipeline.apps.batch.rows import BatchInput
    from pipeline.apps.batch.run import run_batch

    if overwrite and resume_anyway:
        raise typer.BadParameter("choose either --overwrite or --resume-anyway")
    if ray_address and not workers:
        raise typer.BadParameter("--ray-address needs --workers")
    if ray_address:
        require_extra("ray")
    rows = BatchInput(questions, question_field, encoding)
    with Groundchat(kb, settings) as groundchat:
        raise Exit(
            run_batch(
                groundchat,
                rows,
                output,
                overwrite=overwrite,
                resume_anyway=resume_anyway,
                workers=workers,
                ray_address=ray_address,
            )
        )


@app.command()
@shared(kb=knowledge_options, settings=turn_options)
def serve(
    kb: Path | None,
    settings: Settings,
    host: Annotated[
        str,
        Option(
            envvar="GROUNDCHAT_HOST",
            metavar="ADDRESS",
            help="Any but a loopback address needs a key in GROUNDCHAT_SERVE_KEY.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="GROUNDCHAT_PORT", min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8000,
    open_page: Annotated[bool, Option("--open", help="Open the page in your browser.")] = False,
    watch: Watch = False,
) -> None:
    """Show the page, and answer chat windows and other programs through OpenAI's chat API."""
    require_extra("serve")
    from pipeline.apps.server.app import run_server

    run_server(
        Groundchat(kb, settings),
        host=host,
        port=port,
        was_named=kb is not None,
        watch=watch,
        open_page=open_page,
    )


@app.command()
@shared(kb=knowledge_options, settings=turn_options)
def mcp(kb: Path | None, settings: Settings) -> None:
    """Let an agent ask, search and read, as an MCP server on standard input and output."""
    require_extra("mcp")
    from pipeline.apps.mcp import run_mcp

    with Groundchat(kb, settings) as groundchat:
        run_mcp(groundchat)


@app.command()
@shared(kb=knowledge_options)
def ingest(
    kb: Path | None,
    sources: Sources,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The column or key that holds a record's text.")
    ] = None,
    encoding: Encoding = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read a date such as 01/02/2024.")
    ] = None,
    follow_links: Annotated[bool | None, Option(help="Fetch the article behind each feed item.")] = None,
) -> None:
    """Add documents to the knowledge base, or bring them up to date."""
    raise Exit(
        library.run_ingest(
            Groundchat(kb),
            sources,
            text_field=text_field,
            encoding=encoding,
            date_order=date_order,
            follow_links=follow_links,
        )
    )


@app.command()
@shared(kb=knowledge_options, filters=filter_options)
def search(
    kb: Path | None,
    filters: Filters,
    query: Annotated[str, Argument(help="Plain words: there is no query syntax.")],
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many passages.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show the passages that match best."""
    with Groundchat(kb, Settings(filters=filters)) as groundchat:
        raise Exit(library.run_search(groundchat, query, k=k, as_json=as_json))


@kb_app.command("list")
@shared(kb=knowledge_options)
def list_sources(kb: Path | None, as_json: AsJson = False) -> None:
    """Show every file and URL, with how much it holds."""
    with Groundchat(kb) as groundchat:
        raise Exit(library.run_list(groundchat, as_json=as_json))


@kb_app.command()
@shared(kb=knowledge_options)
def export(kb: Path | None) -> None:
    """Print every passage as a line of JSON."""
    with Groundchat(kb) as groundchat:
        raise Exit(library.run_export(groundchat))


@kb_app.command()
@shared(kb=knowledge_options)
def remove(kb: Path | None, sources: Sources) -> None:
    """Forget sources. The files themselves stay."""
    raise Exit(library.run_remove(Groundchat(kb), sources))


@kb_app.command()
@shared(kb=knowledge_options)
def refresh(kb: Path | None) -> None:
    """Ingest again everything that was ingested before."""
    raise Exit(library.run_refresh(Groundchat(kb)))


@notebook_app.command("list")
def list_notebooks(as_json: AsJson = False) -> None:
    """Show every notebook. To make one: groundchat ingest --notebook NAME PATH."""
    notebooks.run_list(as_json=as_json)


@notebook_app.command()
def rename(name: str, new_name: str) -> None:
    """Give a notebook another name."""
    notebooks.run_rename(name, new_name)


@notebook_app.command()
def delete(name: str, yes: Annotated[bool, Option("--yes", help="Don't ask first.")] = False) -> None:
    """Delete a notebook. The files that it was made from stay."""
    notebooks.run_delete(name, confirmed=yes)


@app.command()
@shared(options=training_options)
def train(
    options: TrainingOptions,
    model: Annotated[str, Argument(help="The model to train, such as generator.")],
    data: Annotated[Path, Option(metavar="PATH", help="The training rows.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the trained model goes.")],
) -> None:
    """Train a model. Options left out take the model's own defaults."""
    from pipeline.training import recipes

    recipes.train(model, data, out, options)


@app.command("eval")
@shared(settings=model_options)
def evaluate(
    settings: Settings,
    data: Annotated[
        list[Path], Argument(metavar="SUITE|FILE...", help="Suite folders, or files of training rows.")
    ],
    config: Annotated[
        list[str] | None,
        Option(
            "--config",
            "-c",
            metavar="CHANGES",
            help="A column of the table: default, or changes such as generator=quote, history=last, "
            "history=whole or selector=NAME,verify=no. Repeatable.",
        ),
    ] = None,
    unrelated: Annotated[
        Path | None,
        Option(metavar="SUITE", help="Put an unrelated conversation from this suite before each question."),
    ] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Use a fixed sample of this many.")] = None,
    replies: Annotated[Path | None, Option(metavar="DIR", help="Keep every reply in this folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure quality and speed, for several configurations side by side."""
    from pipeline.apps.evaluate import run_eval

    run_eval(data, config or [], settings, unrelated=unrelated, limit=limit, replies=replies, as_json=as_json)


@app.command()
def download() -> None:
    """Fetch and prepare every default model, for use offline."""
    from pipeline import loading

    loading.download_models()


def main() -> None:
    # A redirected stream may have a legacy encoding, which JSON forbids and most documents don't fit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    app(prog_name="groundchat")


if __name__ == "__main__":
    main()
