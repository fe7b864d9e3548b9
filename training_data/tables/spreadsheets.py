"""Made-up spreadsheets of the kinds in spreadsheets.yaml, each column with the ways to speak of it."""

import datetime
import functools
import random
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pipeline.answerers.tables.sample import Column
from pipeline.answerers.tables.tokens import WordVectors
from training_data.tables.examples import TODAY
from training_data.tables.memory_table import MemoryTable

SPECIFICATION = Path(__file__).with_name("spreadsheets.yaml")

_WORDS = {
    "first": "Anna Ben Carla David Elena Farid Grace Hugo Ines "
    "James Keiko Liam Maria Noah Olga Priya Sam Tom Wei",
    "last": "Adams Baker Chen Diaz Evans Fischer Garcia Hill "
    "Ito Jones Khan Lopez Moore Novak Okafor Patel Young",
    "trade": "Ltd Foods Motors Group Studio Logistics Partners Inc Systems Trading Clinic Media Works",
    "kind": "Steel Cotton Compact Deluxe Wireless Organic Mini Classic Folding Smoked Wild Blue Heavy Glass",
    "thing": "Chair Lamp Kettle Hammer Cable Monitor Jacket "
    "Notebook Drill Basket Tea Rice Valve Desk Mug Fern",
    "topic": "River Night Garden Empire Signal Winter Harbour Migration Launch Audit Journey Shadow Upgrade",
    "city": "London Paris Berlin Leeds Boston Chicago Madrid Tokyo Oslo Denver Dublin Sydney Austin Lyon",
    "note": "checked late urgent repeat call back sent twice by post see email total changed new address",
}
_SYLLABLES = "bar den fel gor hal ken lor mar nor pel quin ros sel tor ul ven wick zan by ton ia ex"
_DECOYED = ("company", "thing", "title", "town", "note", "model")
_DATE_FORMATS = ("%Y-%m-%d", "%Y-%m-%d", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%d %H:%M")


class Field(NamedTuple):
    place: int
    column: Column
    name: str  # its header, as one would say it
    speech: dict[str, str]  # its entry in the specification

    def says(self, key: str) -> list[str]:
        return self.speech[key].replace("{c}", self.name).split("|") if key in self.speech else []


class Spreadsheet(NamedTuple):
    table: MemoryTable
    fields: list[Field]
    key: Field | None  # names the rows
    nouns: list[str]  # for a row
    holds_people: bool = False


@functools.cache
def specification() -> dict[str, Any]:
    return yaml.load(SPECIFICATION.read_text(encoding="utf-8"), yaml.BaseLoader)  # "yes" and "no" stay words


def plural(noun: str) -> str:
    if noun in ("person", "fish") or noun.endswith("s"):
        return "people" if noun == "person" else noun
    return re.sub(r"(?<=[^aeou])y$", "ie", noun) + ("es" if noun.endswith(("sh", "ch")) else "s")


def make_spreadsheet(rng: random.Random, vectors: WordVectors) -> Spreadsheet:
    kind = rng.choice(specification()["sheets"])
    nouns = kind["nouns"].split("|")
    rng.shuffle(nouns)
    key, *others = kind["fields"].split()
    chosen = others[:2] + rng.sample(others[2:], rng.randint(1, len(others) - 2))
    if rng.random() < 0.3:
        chosen.append(rng.choice(["measurement", "tally", "grade", "percent", "variety", "parts", "profit"]))
    rng.shuffle(chosen)
    if key in ("person", "product", "title", "company") and rng.random() < 0.25:
        chosen.insert(0, rng.choice(["reference", "serial"]))
    key_place = int(chosen[0] in ("reference", "serial"))
    chosen[key_place:key_place] = [key] * (key != "-")
    columns, size = {}, rng.choice([7, 7, 12, 25, 40, 60, 110])
    for name in chosen:
        speech = specification()["fields"][name]
        header = rng.choice(speech["headers"].split("|"))
        if name == key and rng.random() < 0.5:
            header = rng.choice([nouns[0].capitalize(), f"{nouns[0].capitalize()} {header}"])
        if header not in columns:
            columns[header] = speech, make_cells(rng, speech, size)
    if rng.random() < 0.4:
        _add_decoys(rng, columns, nouns)
    style = rng.choice(
        [
            str,
            str,
            str,
            str.lower,
            str.lower,
            str.title,
            _snake_case,
            _snake_case,
            _camel_case,
            _run_together,
            _shortened,
        ]
    )
    rows = [list(row) for row in zip(*(cells for _, cells in columns.values()), strict=True)]
    title = rng.choice([plural(nouns[0]), plural(nouns[0]), f"{nouns[0]} list 2024", "data", coin(rng)])
    table = MemoryTable(
        title, [style(_with_unit(rng, name, each[0])) for name, each in columns.items()], rows, vectors
    )
    fields = [
        Field(place, table.sample.columns[place], spoken(header), speech)
        for place, (header, (speech, _)) in enumerate(columns.items())
    ]
    return Spreadsheet(table, fields, fields[key_place] if key != "-" else None, nouns[:2], "who" in kind)


def _add_decoys(
    rng: random.Random, columns: dict[str, tuple[dict[str, str], list[str]]], nouns: list[str]
) -> None:
    """Cells such as "Trading companies" hold words that questions use without meaning them."""
    words = [
        *nouns[:2],
        plural(nouns[0]),
        plural(nouns[0]),
        *map(spoken, columns),
        "total",
        "top",
        "first",
        "mean",
    ]
    worded = [
        cells for speech, cells in columns.values() if "|" in speech["cells"] or speech["cells"] in _DECOYED
    ]
    for cells in rng.choices(worded, k=3) if worded else ():
        old, word = rng.choice(cells), rng.choice(words)
        new = rng.choice([f"{coin(rng)} {word}", f"{word.capitalize()} {coin(rng)}", f"Other {word}"])
        if len(set(cells)) > 2 and len(old) > 1:
            cells[:] = [new if cell == old else cell for cell in cells]


def adopt(table: MemoryTable) -> Spreadsheet:
    """A real table, spoken of by its headers alone."""
    fields = [
        Field(place, column, spoken(column.name), {})
        for place, column in enumerate(table.sample.columns)
        if re.fullmatch(r"[a-z]{3,}( [a-z]+){0,2}", spoken(column.name))
    ]
    key = next(
        (each for each in fields if each.place == table.sample.label and each.column.variety == 1), None
    )
    is_noun = key and key.column.kind == "text" and key.name not in ("name", "title")
    return Spreadsheet(table, fields, key, [key.name] if key and is_noun else ["row", "entry", "record"])


def spoken(header: str) -> str:
    return re.sub(r"\s*\(.*\)|\.", "", header).lower()


def coin(rng: random.Random) -> str:
    return "".join(rng.sample(_SYLLABLES.split(), rng.randint(2, 3))).capitalize()


def make_cells(rng: random.Random, speech: dict[str, str], size: int) -> list[str]:
    maker, *bounds = speech["cells"].split()
    if "|" in speech["cells"] or maker == "city":
        pool = _WORDS["city"].split() if maker == "city" else speech["cells"].split("|")
        pool = rng.sample(pool, min(len(pool), rng.randint(2, 6)))
        style: Any = rng.choice([str, str, str.capitalize, str.lower]) if len(pool[0]) > 1 else str
        if speech["headers"].startswith("Sex") and rng.random() < 0.3:
            pool, style = ["M", "F"], str
        cells = [style(rng.choice(pool)) for _ in range(size)]
    elif maker == "flag":
        cells = rng.choices(rng.choice([("Yes", "No"), ("yes", "no"), ("True", "False"), ("1", "0")]), k=size)
    elif bounds:
        cells = _numbers(rng, maker, bounds, size)
    elif maker == "date":
        days, layout = rng.choice([150, 360, 1100]), rng.choice(_DATE_FORMATS)
        dates = [TODAY - datetime.timedelta(rng.randrange(days)) for _ in range(size)]
        cells = [date.strftime(layout) for date in (sorted(dates) if rng.random() < 0.6 else dates)]
    elif maker == "year":
        first = rng.randint(1950, 2018)
        cells = [str(first + rng.randrange(5 if "repeats" in speech else 40)) for _ in range(size)]
    elif maker in ("code", "serial"):
        prefix = rng.choice(["INV-", "A-", "T", "PO", "SO-24-", "R"]) if maker == "code" else ""
        first = rng.choice([1, 100, 1001, 5200])
        cells = [f"{prefix}{first + place}" for place in range(size)]
    else:
        names = list(dict.fromkeys(_name(rng, maker) for _ in range(4 * size)))
        cells = rng.choices(names[: rng.randint(3, 7)], k=size) if "repeats" in speech else (names * 2)[:size]
    if maker not in ("person", "thing", "title", "code", "serial", "town", "model") and rng.random() < 0.2:
        cells = [cell if rng.random() < 0.88 else "" for cell in cells]
    return cells


def _numbers(rng: random.Random, maker: str, bounds: list[str], size: int) -> list[str]:
    low, high = int(bounds[0]), int(bounds[1])
    decimals = {"whole": 0, "real": 1, "money": rng.choice([0, 2])}[maker]
    before = rng.choice(["", "", "$", "£", "€"]) if maker == "money" else ""
    after = f" {bounds[2]}" if bounds[2:] and rng.random() < 0.3 else ""
    numbers = [low if rng.random() < 0.1 and low == 0 else rng.uniform(low, high) for _ in range(size)]
    return [f"{before}{number:{',' * bool(before)}.{decimals}f}{after}" for number in numbers]


def _name(rng: random.Random, maker: str) -> str:
    word = {kind: rng.choice(words.split()) for kind, words in _WORDS.items()}
    return rng.choice(
        {
            "person": [f"{word['first']} {word['last']}", f"{word['first']} {coin(rng)}"],
            "company": [f"{coin(rng)} {word['trade']}", f"{word['last']} {word['trade']}", coin(rng)],
            "thing": [f"{word['kind']} {word['thing'].lower()}", f"{word['kind']} {word['thing']}"],
            "title": [f"The {word['kind']} {word['topic']}", f"{word['topic']} of {coin(rng)}", coin(rng)],
            "town": [coin(rng), coin(rng), f"{coin(rng)} {word['topic']}"],
            "model": [f"{word['last']} {coin(rng)}", f"{coin(rng)} {rng.randrange(100, 900, 10)}"],
            "coinage": [coin(rng)],
            "email": [f"{coin(rng).lower()}@example.com"],
            "phone": [f"0{rng.randrange(100, 999)} {rng.randrange(10**5, 10**6)}"],
            "note": [" ".join(rng.sample(_WORDS["note"].split(), 3))],
        }[maker]
    )


def _with_unit(rng: random.Random, header: str, speech: dict[str, str]) -> str:
    units = {"money": ["(USD)", "(£)", "EUR"], "real": ["mm", "(g)", "cm", "(%)"]}.get(
        speech["cells"].split()[0]
    )
    return f"{header} {rng.choice(units)}" if units and "(" not in header and rng.random() < 0.2 else header


def _snake_case(header: str) -> str:
    return "_".join(re.findall(r"\w+|#", header.lower()))


def _run_together(header: str) -> str:
    return header.lower().replace(" ", "") if header.count(" ") == 1 else header.lower().replace(" ", ".")


def _shortened(header: str) -> str:
    """The last word is cut, or loses its vowels: "unit_prc"."""
    *words, last = _snake_case(header).split("_")
    if len(last) > 5:
        last = last[:4] if len(last) % 2 else last[0] + re.sub("[aeiou]", "", last[1:])[:3]
    return "_".join([*words, last])


def _camel_case(header: str) -> str:
    return header.title().replace(" ", "")
