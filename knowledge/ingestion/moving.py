"""Recognising a folder or file that has been renamed or moved since it was ingested."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from knowledge.ingestion.updating import content_hash
from knowledge.storage.writer import StoredSource


def find_moves(
    vanished: Mapping[str, Sequence[StoredSource]], new_files: Iterable[str], named: set[str]
) -> dict[str, str]:
    """The new path of each vanished root that has at least half of its files, unchanged, among the new ones.

    `vanished` gives each root's sources. Only a file that the user `named` may have a new name of its own.
    """
    names = {Path(source.path).name for sources in vanished.values() for source in sources}
    by_content = defaultdict(list)
    for path in new_files if names else ():
        if (path in named or Path(path).name in names) and Path(path).is_file():
            with contextlib.suppress(OSError):
                by_content[content_hash(Path(path))].append(path)
    moves: dict[str, str] = {}
    for root, sources in vanished.items():
        votes = Counter(
            path.removesuffix(tail)
            for source in sources
            for tail in [source.path.removeprefix(root)]
            for path in by_content.get(source.digest.rpartition(" ")[2], ())
            if path.endswith(tail)
        )
        for new_root, count in votes.most_common(1):
            if 2 * count >= len(sources) and new_root:
                moves[root] = new_root
    return moves
