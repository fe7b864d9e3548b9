"""The parts of groundchat that a default install leaves out."""

from importlib.util import find_spec

from knowledge import UserError

_MODULES = {"serve": ("fastapi", "uvicorn"), "ray": ("ray",), "mcp": ("mcp",)}


def require_extra(extra: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise UserError(
            f'This needs {missing[0]}, from the "{extra}" extra; '
            f"in groundchat's source folder, run `pip install '.[{extra}]'`."
        )
