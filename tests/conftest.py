import os

import pytest

MACHINE_SETTINGS = {"GROUNDCHAT_CACHE", "GROUNDCHAT_THREADS"}


@pytest.fixture(autouse=True)
def groundchat_home(tmp_path_factory, monkeypatch):
    """Give each test its own data folder and none of the developer's options. Model caches stay shared."""
    for name in list(os.environ):
        if name.startswith("GROUNDCHAT_") and name not in MACHINE_SETTINGS:
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GROUNDCHAT_HOME", str(home))
    return home
