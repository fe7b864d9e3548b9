"""Spell the message as the documents do, since the models read letters and not search terms."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from knowledge import Filters
from knowledge.search.analysis import terms
from pipeline.stages.language import english_words
from pipeline.stages.request import Request
from pipeline.stages.retriever.collection import Collection, rewrite
from pipeline.stages.retriever.related_words import is_common

MOST_WORDS = 6  # a message with more unknown words than this is in another language, or is no prose
MOST_CANDIDATES = 4
TEXTS_READ = 8
LONG_NAME = 7  # in letters

# Five letters or more, and no part of a code, path, address, option or quoted command.
_PLAIN_WORD = re.compile(r"(?<![\w/\\@#$`=.:])(?<!\W-)(?<!^-)[A-Za-z][a-z]{4,23}(?![\w/\\@`=(]|[.:]\w|-\d)")
_WORD = re.compile(r"\b[^\W\d_]{3,24}\b")
_IN_MID_SENTENCE = r"(?<=[\w,;] )"


def respell(request: Request, collection: Collection) -> Request:
    return _restore_accents(_correct_typos(request, collection), collection)


def _restore_accents(request: Request, collection: Collection) -> Request:
    """Search finds "Málaga" for "malaga", but to a model they are two words."""
    text = "\n".join(collection.matching_texts(request.query, TEXTS_READ, request.filters))
    if text.isascii():
        return request
    words = dict.fromkeys(_WORD.findall(text))
    as_written = {word.lower() for word in words}
    accented = {_unaccented(word): word for word in words if not word.isascii()}

    def restore(word: re.Match[str]) -> str:
        return word[0] if word[0].lower() in as_written else accented.get(_unaccented(word[0]), word[0])

    return rewrite(request, lambda each: _WORD.sub(restore, each))


def _unaccented(word: str) -> tuple[object, ...]:
    """The same for two spellings of a word. Its length tells it from others of its stem."""
    return len(word), *(terms(word) or [word])


def _correct_typos(request: Request, collection: Collection) -> Request:
    """A word that neither the collection nor English has gives way to the collection's nearest word."""
    if request.language != "en":
        return request
    stems = {word: found[0] for word in _PLAIN_WORD.findall(request.query) if (found := terms(word))}
    frequencies = collection.frequencies(stems.values())
    unknown = [word for word, stem in stems.items() if not frequencies[stem] and not is_common(stem)]
    meant = {
        word: nearest
        for word in (unknown if len(unknown) <= MOST_WORDS else ())
        if (nearest := _nearest(word, request.query, collection, request.filters))
    }
    if not meant:
        return request
    return rewrite(request, lambda text: _PLAIN_WORD.sub(lambda word: meant.get(word[0], word[0]), text))


def _nearest(word: str, message: str, collection: Collection, filters: Filters) -> str | None:
    typed = word.lower()
    kinds = _slips(typed)
    stems = {spelling: "".join(terms(spelling)) for spelling in kinds}
    frequencies = collection.frequencies(set(stems.values()))
    known = [spelling for spelling, stem in stems.items() if frequencies[stem] or not stem]  # or a stop word
    if not known or typed in english_words() or f"{typed[:-1]}'{typed[-1]}" in english_words():  # "arent"
        return None
    is_typed_as_name = word != typed and bool(re.search(rf"{_IN_MID_SENTENCE}{word}\b", message))
    known.sort(key=lambda each: (kinds[each], each not in english_words(), -frequencies[stems[each]]))
    for spelling in known[:MOST_CANDIDATES]:
        text = "\n".join(collection.matching_texts(spelling, TEXTS_READ, filters))
        forms = set(re.findall(rf"\b{spelling}\b", text, re.IGNORECASE))
        if not forms and (spelling not in english_words() or (stems[spelling] and not text)):
            continue  # it only shares a stem with a word, or lies outside the filters
        is_name = spelling not in forms and (
            spelling not in english_words() or re.search(rf"{_IN_MID_SENTENCE}{spelling.title()}\b", text)
        )
        if is_name and _is_same_name(typed, spelling):
            return min(forms)
        if not is_name and not is_typed_as_name:
            return spelling if word == typed else spelling.title()
    return None


def _is_same_name(typed: str, name: str) -> bool:
    """Millar is not Miller, nor Daniela Daniel. Only slips that seldom make another name are forgiven."""
    if (typed[0], typed[-1]) != (name[0], name[-1]):
        return False
    return sorted(typed) == sorted(name) or (len(typed) != len(name) and len(typed) >= LONG_NAME)


def _slips(word: str) -> dict[str, int]:
    """What may have been meant, each with the rank of its kind of slip, the likeliest kind first."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]]
    left_out = [head + letter + tail for head, tail in cuts for letter in ascii_lowercase]
    added = [head + tail[1:] for head, tail in cuts[:-1]]
    mistaken = [head + letter + tail[1:] for head, tail in cuts[:-1] for letter in ascii_lowercase]
    doubled_twice = [again for once in _doublings(word) for again in _doublings(once)]  # "tommorow"
    kinds = [[*swapped, *_doublings(word)], left_out, added, mistaken, doubled_twice]
    return {each: rank for rank, kind in reversed(list(enumerate(kinds))) for each in kind if each != word}


def _doublings(word: str) -> Iterator[str]:
    """The word with one letter doubled, or one double letter made single."""
    for run in re.finditer(r"(.)\1?", word):
        yield word[: run.start()] + run[1] * (3 - len(run[0])) + word[run.end() :]
