"""The terminal side of `notebook`."""

import sys

import typer

from knowledge import UserError
from pipeline import notebooks
from pipeline.api import Groundchat
from pipeline.apps.output import json_line, tell


def run_list(*, as_json: bool = False) -> None:
    if not as_json:
        print(f"{'documents':>9}  notebook")
    for name in notebooks.names():
        with Groundchat(notebook=name) as groundchat:
            try:
                count = groundchat.knowledge_base.document_count
            except UserError as error:  # a damaged notebook must not hide the others
                count = None
                tell(f"warning: {error}")
        if as_json:
            print(json_line({"name": name, "documents": count, "directory": groundchat.directory}))
        else:
            print(f"{'?' if count is None else f'{count:,}':>9}  {name}")


def run_rename(name: str, new_name: str) -> None:
    notebooks.rename(name, new_name)
    tell(f'Renamed "{name}" to "{new_name}".')


def run_delete(name: str, *, confirmed: bool) -> None:
    notebooks.existing(name)
    loss = f'Deleting "{name}" loses its uploads, and the pages and feed items that are no longer online.'
    if not confirmed and not sys.stdin.isatty():
        raise UserError(f"{loss} Add --yes to go ahead.")
    if confirmed or typer.confirm(f"{loss} Delete it?", err=True):
        notebooks.delete(name)
        tell(f'Deleted "{name}".')
