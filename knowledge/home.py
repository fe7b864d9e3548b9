"""Where the user's data lives."""

import os
from pathlib import Path


def data_home() -> Path:
    """The user's data folder for groundchat. GROUNDCHAT_HOME relocates it."""
    if home := os.environ.get("GROUNDCHAT_HOME"):
        return Path(home).expanduser()
    import platformdirs

    return platformdirs.user_data_path("groundchat", appauthor=False)


def default_directory() -> Path:
    """The knowledge base that commands use when none is named."""
    return data_home() / "knowledge"
