"""Where the user's data lives."""

import contextlib
import os
import stat
from pathlib import Path


def data_home() -> Path:
    """The user's data folder for groundchat. GROUNDCHAT_HOME relocates it."""
    if home := os.environ.get("GROUNDCHAT_HOME"):
        return Path(home).expanduser()
    import platformdirs

    return platformdirs.user_data_path("groundchat", appauthor=False)


def private_data_home() -> Path:
    """The data folder, ready to write in: created if need be, and closed to other accounts."""
    home = data_home()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(home)
    return home


def make_private(path: Path) -> None:
    """Close a file or folder to other accounts, unless it is someone else's or, like /tmp, everyone's."""
    with contextlib.suppress(OSError):
        status = path.stat()
        is_own = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
        if is_own and status.st_mode & 0o077 and not status.st_mode & stat.S_ISVTX:
            path.chmod(status.st_mode & 0o700)


def default_directory() -> Path:
    """The knowledge base that commands use when none is named."""
    return data_home() / "knowledge"
