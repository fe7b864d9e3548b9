"""Notebooks: knowledge bases that have a name, in the data folder."""

import re
import shutil
from pathlib import Path

from knowledge import UserError, data_home, default_directory, private_data_home
from knowledge.storage.writer import writer_lock

DEFAULT = "default"  # the knowledge base that serves when none is named

# No separators and no leading dot, so a name cannot leave its folder.
_NAME = re.compile(r"\w[\w .-]{0,49}")


def check_name(name: str, of: str) -> None:
    """Refuse a name that could not safely be that of a file."""
    if not _NAME.fullmatch(name):
        raise UserError(
            f'"{name}" cannot name a {of}: use up to 50 letters, digits, spaces, dots and '
            "dashes, starting with a letter or digit"
        )


def directory(name: str) -> Path:
    """Where the notebook is, or will be once something is ingested."""
    check_name(name, "notebook")
    return (default_directory() if name == DEFAULT else _shelf() / name).absolute()


def name_of(folder: Path) -> str | None:
    """The notebook that this folder is, if it is one."""
    if folder == directory(DEFAULT):
        return DEFAULT
    return folder.name if folder.parent == _shelf().absolute() else None


def names() -> list[str]:
    """Every notebook, the default one first."""
    found = (each.name for each in _shelf().glob("*") if each.is_dir() and _NAME.fullmatch(each.name))
    return [DEFAULT, *sorted(set(found) - {DEFAULT}, key=str.casefold)]


def create(name: str) -> None:
    """Make an empty notebook. Ingesting into a new name does this too."""
    if name in names():
        raise UserError(f'There is already a notebook "{name}"; choose another name.')
    private_data_home()
    directory(name).mkdir(mode=0o700, parents=True)


def rename(name: str, new_name: str) -> None:
    """Renaming the default notebook leaves an empty one in its place."""
    old, new = existing(name), directory(new_name)
    if new.exists():
        raise UserError(f'There is already a notebook "{new_name}"; delete it, or choose another name.')
    new.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with writer_lock(old, 0):
        old.rename(new)


def delete(name: str) -> None:
    """Forget all that the notebook holds. The files that were ingested from elsewhere stay."""
    folder = existing(name)
    with writer_lock(folder, 0):
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder)


def existing(name: str) -> Path:
    if (folder := directory(name)).is_dir():
        return folder
    if name == DEFAULT:
        raise UserError(f'The notebook "{DEFAULT}" is empty.')
    raise UserError(f'There is no notebook "{name}". There are: {", ".join(names())}.')


def _shelf() -> Path:
    return data_home() / "notebooks"
