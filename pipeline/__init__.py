"""A turn of grounded conversation, and the apps, training and evaluation around it.

The names below are the Python API. They are imported when first used, so that every command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Chat", "Filters", "Groundchat", "Reply", "Settings", "UserError"]

if TYPE_CHECKING:
    from pipeline.api import Chat, Filters, Groundchat, Reply, Settings, UserError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("pipeline.api"), name)
