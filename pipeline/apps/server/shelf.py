"""The notebooks that the page can switch between. They share one copy of the models."""

import threading

from starlette.exceptions import HTTPException

from pipeline import notebooks
from pipeline.api import Groundchat
from pipeline.apps.server.library import Library
from pipeline.apps.side_knowledge import open_demo

# No notebook can have these names.
DEMO = ":demo"
FOLDER = ":folder"  # the one that --kb names


class Shelf:
    def __init__(
        self, served: Groundchat, *, is_shared: bool = False, was_named: bool = False, watch: bool = False
    ) -> None:
        self.served = served
        self.served_name = served.notebook or FOLDER
        # Whoever shares one knowledge base, or a part of it, has not agreed to show the rest of their data.
        self.is_confined = bool(served.settings.filters.sources) or (is_shared and was_named)
        self._is_shared, self._watch = is_shared, watch
        self._lock = threading.RLock()
        self._open = {self.served_name: Library(served, is_shared=is_shared, watch=watch)}

    def close(self) -> None:
        for library in self._open.values():
            library.close()

    def titles(self) -> dict[str, str]:
        """What to call each notebook on offer, by its name."""
        served = {self.served_name: self.served.notebook or self.served.directory.name}
        return (
            served
            if self.is_confined
            else served | {name: name for name in notebooks.names()} | {DEMO: "Demo"}
        )

    def library(self, name: str = "") -> Library:
        """Without a name, that of the command."""
        name = name or self.served_name
        if name not in self.titles():
            raise HTTPException(410, "That notebook is gone.")
        with self._lock:
            if name == DEMO and name not in self._open:
                self._open[name] = Library(open_demo(self.served), is_shared=True, watch=False, is_fixed=True)
            elif name not in self._open:
                groundchat = self.served.open(notebook=name)
                self._open[name] = Library(groundchat, is_shared=self._is_shared, watch=self._watch)
            return self._open[name]

    def create(self, name: str) -> None:
        self.check_not_confined()
        notebooks.create(name)

    def rename(self, name: str, new_name: str) -> None:
        self.check_not_confined()
        notebooks.rename(name, new_name)
        self._let_go(name)

    def delete(self, name: str) -> None:
        self.check_not_confined()
        notebooks.delete(name)
        self._let_go(name)

    def check_not_confined(self) -> None:
        if self.is_confined:
            raise HTTPException(
                403, "This server shows one knowledge base, and no notebooks or conversations."
            )

    def _let_go(self, name: str) -> None:
        with self._lock:
            if name != self.served_name and (library := self._open.pop(name, None)):
                library.close()
                library.groundchat.close()
