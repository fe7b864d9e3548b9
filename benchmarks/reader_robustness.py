"""Mutated files against the readers: each must be read, or refused with a message written for its fault.

python benchmarks/reader_robustness.py [--inputs 100000] [EXTENSION ...]
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from office_samples import mutate_markup
from reader_samples import SAMPLES, make_sections, read_blocks

from knowledge.errors import UserError

SLOW_SECONDS = 2  # of processor time, for a file of a few kilobytes
_SIGNS = (
    *"\n \t\0|{}[]<>*_`+#^~\\:=-.\"'&",
    *("\n\n", "\n    ", "\n- ", "\n1. ", "\n+\n", "\n----\n", "---\n", "\n.. ", "::", "\n|===\n", "2.3+|"),
    *("\n+--+--+\n", "\n.. list-table::\n", "\n.. csv-table::\n", "\nifdef::a[]\n", "\n!!! note\n", "[^a]"),
    *("<sup>", "<li>", "<dt>", "<table>", "</div>", "<td rowspan=0 colspan=3>", "<msup>", "<details>"),
    *(" style='display:none'", "\\u-9999", "\\cell", "\\row", "\\bin9 ", "{\\footnote ", "\\clvmrg\\cellx"),
    *("99999", "-->", "<h1>", "=?"),
)


def mutate(content: bytes, chance: random.Random) -> bytes:
    mutated = bytearray(content)
    for _ in range(chance.choice((1, 2, 4, 12))):
        start = chance.randrange(len(mutated) + 1)
        end = start + chance.choice((0, 0, 1, 1, 5, 40, 400))
        source = chance.randrange(len(content))
        sign = chance.choice(_SIGNS).encode()
        replacements = (b"", chance.randbytes(1), sign, sign, sign * 40, content[source : source + 60])
        mutated[start:end] = chance.choice(replacements)
    return bytes(mutated)


def outcomes(extension: str, count: int, folder: Path) -> Iterator[tuple[str, bytes]]:
    """For each input, "read", "refused", or what went wrong."""
    chance, path = random.Random(extension), folder / f"sample{extension}"
    originals = [SAMPLES[extension].write(make_sections(seed, 1 + seed % 2)) for seed in range(8)]
    for _ in range(count):
        original = chance.choice(originals)
        is_office = original.startswith(b"PK") and SAMPLES[extension].own_parser
        content = (mutate_markup if is_office else mutate)(original, chance)
        path.write_bytes(content)
        start = time.process_time()
        try:
            for block in read_blocks(path):
                block.text.encode()  # a lone surrogate could not be stored
            outcome = "read"
        except UserError as error:
            # Any other exception is given a general message, with its cause attached.
            cause = error.__cause__
            outcome = "refused" if cause is None or not SAMPLES[extension].own_parser else repr(cause)[:100]
        yield "slow" if time.process_time() - start > SLOW_SECONDS else outcome, content


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extensions", nargs="*", default=[e for e in SAMPLES if SAMPLES[e].own_parser])
    parser.add_argument("--inputs", type=int, default=100_000, help="in all")
    parser.add_argument("--keep", type=Path, help="a folder for the first input of each fault")
    options = parser.parse_args()
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        for extension in options.extensions:
            counts: Counter[str] = Counter()
            share = -(-options.inputs // len(options.extensions))
            for outcome, content in outcomes(extension, share, Path(folder)):
                counts[outcome] += 1
                faults += outcome not in ("read", "refused")
                if options.keep and outcome not in ("read", "refused") and counts[outcome] == 1:
                    (options.keep / f"fault-{faults}{extension}").write_bytes(content)
            print(extension, dict(counts), flush=True)
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
