"""Whether the English models can be trusted with a text."""

import re

from pipeline.stages.words import word_set

_ENGLISH = word_set("""
    the of and to is are was were what who when where why how which that this it with for from by does
    did has have be you can at
""")
# Frequent in German, French, Spanish, Portuguese, Italian, Dutch, the Nordic languages, Polish, Czech,
# Turkish, Indonesian or Vietnamese, and rare in English.
_FOREIGN = word_set("""
    der die das und ist ein eine nicht von mit wer wie wo wann wurde im zu den hat sind für le la les
    est et un une des du que qui quel quelle dans où quand été sont pour il à el los las es y en una qué
    quién cuándo dónde cuál cómo fue por del se os é um uma em foi não quem onde qual quando da è di che
    chi della sono per het een van niet wat waar zijn och är att og er på av vad hva hvad ja się jest
    nie na w z je ve bir bu ne yang dan apa là của và
""")
_LATIN_END = 0x24F


def is_english(text: str) -> bool:
    """True unless another script, or another language's function words, prevail."""
    letters = [] if text.isascii() else [character for character in text if character.isalpha()]
    if sum(ord(letter) > _LATIN_END for letter in letters) > 0.3 * len(letters):
        return False
    words = re.findall(r"[^\W\d]+", text)
    # Past the first word, a capital marks a name, which may be foreign in any language.
    words = [word.casefold() for index, word in enumerate(words) if not index or word.islower()]
    return sum(word in _FOREIGN for word in words) <= 1 + sum(word in _ENGLISH for word in words)
