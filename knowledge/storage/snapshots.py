"""Copies of a knowledge base that nobody writes to."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from knowledge.errors import UserError
from knowledge.search.index import INDEX_FOLDER, open_index, rebuild_index
from knowledge.storage import database
from knowledge.storage.view import View


def write_snapshot(directory: Path, destination: Path) -> Path:
    """Copy the database and its index as of one moment, even while another process ingests."""
    copy_path, index_folder = destination / database.DATABASE_NAME, destination / INDEX_FOLDER
    if copy_path.exists():
        raise UserError(
            f"{destination} already holds a knowledge base; choose a new folder for the snapshot."
        )
    unfinished = copy_path.with_suffix(".new")
    with contextlib.closing(View(directory)) as view, view.transaction() as original:
        revision = database.revision(original)
        with database.explained_errors(destination):
            destination.mkdir(mode=0o700, parents=True, exist_ok=True)
            unfinished.unlink(missing_ok=True)
            unfinished.touch(0o600)
            with contextlib.closing(sqlite3.connect(unfinished)) as copy:
                original.backup(copy)
                # WAL needs memory that all readers share, which readers on other machines cannot.
                copy.execute("PRAGMA journal_mode = DELETE")
                with contextlib.suppress(OSError):  # a writer may be changing it, which the next line sees
                    shutil.copytree(directory / INDEX_FOLDER, index_folder, dirs_exist_ok=True)
                if open_index(index_folder, revision) is None:
                    rebuild_index(index_folder, copy, revision)
            unfinished.replace(copy_path)
    return destination
