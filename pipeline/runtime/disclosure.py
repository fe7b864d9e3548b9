"""Telling the user that their text is about to leave this machine."""

import multiprocessing
import sys
from functools import cache
from urllib.parse import urlsplit

from pipeline.runtime.addresses import is_loopback


@cache
def disclose(url: str) -> None:
    """Once for each generator. A batch's workers leave it to the command that started them."""
    try:
        host = urlsplit(url).hostname
    except ValueError:  # the generator will refuse it
        return
    if host and not is_loopback(host) and multiprocessing.parent_process() is None:
        notice = f"Your messages and passages of your documents will be sent to the generator at {host!r}."
        print(notice, file=sys.stderr, flush=True)
