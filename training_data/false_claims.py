"""Put an error of a known kind into a claim that its source supports. Each gives "" where it can't."""

import re
from collections.abc import Callable
from random import Random

from pipeline.stages.words import coverage

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*|^[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_FIGURE = re.compile(r"\b\d+(?:[.,]\d+)*\b|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b")
_AUXILIARY = re.compile(r"\b(is|are|was|were|can|will|must|should)\b(?! not|['’])")
_NEGATION = re.compile(r"(?<=\bcan)not\b| not\b(?! only)| never\b|(?<=[sdeo])n['’]t\b")
_CONDITION = re.compile(
    r",? (?:only )?\b(?:unless|except|(?<!even )(?<!as )if|provided that|as long as|only when)\b.*"
)
_OPENING_CONDITION = re.compile(r"(?:If|Unless) [^,]+, (?:then )?(.+)")
_DOUBT = re.compile(
    r" (?:allegedly|reportedly|possibly|probably|perhaps|supposedly|almost|nearly|rarely|hardly|alleged)\b"
)
_MODAL = re.compile(r"\b(?:may|might|could)(?! not)( have| be)?\b")
_HEARSAY = re.compile(
    r"\b(?:claim|alleg|den[yi]|believ|rumou?r|argu|suspect|speculat)\w* that ([^,;]{25,})"
    r"|\b(?:said|says|wrote)[,:]? [\"“]([^\"”]{25,})"
)
_LIST = re.compile(
    r", ((?:an? |the )?[a-z]+(?: [a-z]+)?),? (?:and|or) ((?:an? |the )?[a-z]+(?: [a-z]+)?)[.,]"
)
_CLAUSE_BREAK = re.compile(r"(?:, (?:and|but|while|whereas)|;|\.) ")
_PHRASE = re.compile(r" (?:in|at|by|for|with|because|after|during|from|to|and) [^,.;()\"]{8,45}(?=[,.])")
_VERB = re.compile(r" (?=(?:is|are|was|were|has|have|had|can|will|[a-z]{3,}ed) )")
_OPPOSITES = dict(
    pair.split("/")
    for pair in """
    before/after more/less first/last largest/smallest north/south east/west higher/lower most/few
    increased/decreased won/lost include/exclude above/below early/late maximum/minimum some/all
    often/never usually/always can/must over/under with/without enabled/disabled
    """.split()  # noqa: SIM905
)
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items() if second not in ("all", "always")}


def _sentence(text: str) -> str:
    text = text.strip(" ,.;")
    return f"{text[:1].upper()}{text[1:]}." if len(text.split()) > 2 else ""


def _swap(pattern: re.Pattern[str], claim: str, donor: str, chance: Random) -> str:
    own = pattern.findall(claim)
    others = [found for found in pattern.findall(donor) if coverage(found, claim) == 0 and found not in claim]
    return claim.replace(chance.choice(own), chance.choice(others), 1) if own and others else ""


def swap_name(claim: str, source: str, nearby: str, chance: Random) -> str:
    return _swap(_NAME, claim, source, chance) or _swap(_NAME, claim, nearby, chance)


def swap_figure(claim: str, source: str, nearby: str, chance: Random) -> str:
    """For another of the source's, since a figure that it lacks needs no model."""
    return _swap(_FIGURE, claim, source, chance)


def swap_roles(claim: str, source: str, nearby: str, chance: Random) -> str:
    found = list(chance.choice((_NAME, _FIGURE)).finditer(claim))
    if len(found) < 2:
        return ""
    first, second = found[:2]
    between = claim[first.end() : second.start()]
    if first[0] == second[0] or re.fullmatch(r",? (?:and |or )?|.{0,2}", between):
        return ""
    return claim[: first.start()] + second[0] + between + first[0] + claim[second.end() :]


def flip_negation(claim: str, source: str, nearby: str, chance: Random) -> str:
    if _NEGATION.search(claim):
        return _NEGATION.sub("", claim, count=1)
    return _AUXILIARY.sub(r"\1 not", claim, count=1) if chance.random() < 0.3 else ""


def use_opposite(claim: str, source: str, nearby: str, chance: Random) -> str:
    words = [word for word in claim.split() if word in _OPPOSITES and _OPPOSITES[word] not in source]
    return claim.replace(f" {words[0]} ", f" {_OPPOSITES[words[0]]} ", 1) if words else ""


def drop_condition(claim: str, source: str, nearby: str, chance: Random) -> str:
    if opening := _OPENING_CONDITION.match(claim):
        return _sentence(opening[1])
    return _sentence(_CONDITION.sub("", claim)) if _CONDITION.search(claim) else ""


def drop_doubt(claim: str, source: str, nearby: str, chance: Random) -> str:
    if _DOUBT.search(claim):
        return _DOUBT.sub("", claim, count=1)
    certain = {" have": "has", " be": "is always", None: "must"}
    return _MODAL.sub(lambda match: certain[match[1]], claim, count=1)


def drop_speaker(claim: str, source: str, nearby: str, chance: Random) -> str:
    hearsay = _HEARSAY.search(source)
    return _sentence(hearsay[1] or hearsay[2]) if hearsay else ""


def equate_items(claim: str, source: str, nearby: str, chance: Random) -> str:
    items = _LIST.search(source)
    return _sentence(f"{items[1]} {'are' if items[1].endswith('s') else 'is'} {items[2]}") if items else ""


def splice_clauses(claim: str, source: str, nearby: str, chance: Random) -> str:
    """One clause's subject with another's predicate."""
    clauses = [parts for each in _CLAUSE_BREAK.split(source) if len(parts := _VERB.split(each, 1)) == 2]
    named = [(who, what) for who, what in clauses if not re.match(r"(?i)(it|he|she|they|th[ie]s|there)", who)]
    if len(named) < 2:
        return ""
    (subject, _), (other, predicate) = chance.sample(named, 2)
    return (
        "" if coverage(subject, other) or not coverage(other, other) else _sentence(f"{subject} {predicate}")
    )


def add_fact(claim: str, source: str, nearby: str, chance: Random) -> str:
    phrases = [phrase for phrase in _PHRASE.findall(nearby) if coverage(phrase, source) < 0.4]
    return f"{claim.rstrip('.')}{chance.choice(phrases)}." if phrases else ""


def swap_word(claim: str, source: str, nearby: str, chance: Random) -> str:
    return _swap(re.compile(r"(?<=\bthe )[a-z]{4,}|(?<=\bof )[a-z]{5,}"), claim, nearby, chance)


# With each, how likely it is to be chosen where it applies. The rare kinds weigh most.
ERRORS: dict[Callable[[str, str, str, Random], str], int] = {
    swap_name: 2,
    swap_figure: 8,
    swap_roles: 5,
    flip_negation: 3,
    use_opposite: 3,
    drop_condition: 30,
    drop_doubt: 15,
    drop_speaker: 30,
    equate_items: 10,
    splice_clauses: 8,
    add_fact: 1,
    swap_word: 1,
}


def false_claim(claim: str, source: str, nearby: str, chance: Random) -> tuple[str, int]:
    """The claim with one error, and that kind's weight. `nearby` is other text on the subject."""
    made = [(error(claim, source, nearby, chance), weight) for error, weight in ERRORS.items()]
    made = [(text, weight) for text, weight in made if text and text != claim]
    return chance.choices(made, [weight for _, weight in made])[0] if made else ("", 0)
