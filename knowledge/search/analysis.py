"""Text to index terms, the same for passages and queries.

Python rewrites the few spellings that tantivy's tokenizer would lose; tantivy does the rest, off the GIL.
"""

import re
import threading
import unicodedata

import tantivy

# Raise this with any change that alters terms: indexes of another version are rebuilt.
ANALYSIS_VERSION = 2

_STOP_WORDS = """
    a about also am an and any are as at be been being but by can could did do does doing for from had has
    have having he her hers him his how i if in into is it its me my no nor not of on or our ours she should
    so some such than that the their theirs them then there these they this those to too very was we were
    what when where which while who whom whose why will with would you your yours cannot wonnot
"""
_CJK_RUN = re.compile(
    "[\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+"
)
# Invisible characters, loose accents, and the vowel points that Hebrew and Arabic seldom write.
_IGNORED = re.compile(
    "[\u00ad\u200b-\u200f\u2060\ufeff\u0300-\u036f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
)
# Accented letters that tantivy doesn't fold. A mark that makes another letter stays, as in й, が and कु.
_ACCENTED = re.compile("[\u0386-\u0390\u03aa-\u03b0\u03ca-\u03ce\u1f00-\u1ffcİЀЁЍѐёѝآأإ]")
# NFKC would join these to the number before them: 10⁶ is not 106, nor 1½ eleven halves.
_SMALL_FIGURE = re.compile(r"[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞](?<=\d.)")
# Every passage runs through these, so each opens with a literal, which `re` finds far faster than a class,
# and is tried only if a character that it needs is there.
_REWRITES = [
    (needed, re.compile(pattern).sub, replacement)
    for needed, pattern, replacement in [
        ("'", r"'(?<=\w')(?:[sSdm]|re|ve|ll)\b", ""),
        ("'", r"n't(?:(?<=[Cc]an't)|(?<=[Ww]on't))", "nnot"),
        ("'", r"n't\b", ""),
        ("+", r"\+(?<=[A-Za-z]\+)\+", "plusplus "),
        ("#", r"#(?<=\b[A-Za-z]#)(?!\w)", "sharp"),
        (",", r",(?<=\d,)(?=\d{3}\b)", ""),
        # Capitals that spell a stop word but name something: vitamin A, the WHO, IT support.
        ("A", r"A(?<=\w A)\b", "lettera"),
        ("H", r"WHO(?<=\bWHO)\b", "capitalwho"),
        ("I", r"IT(?<=\bIT)\b", "capitalit"),
    ]
]
_INNER_DOT = re.compile(r"\.(?:(?<=\d\.)\d|(?<=\b[A-Z]\.)[A-Z]\b)")
_DOTTED = re.compile(r"[0-9A-Z](?:(?<=\d)(?<!\d\d)\d*(?:\.\d+)+|(?<=\b[A-Z])(?:\.[A-Z]\b)+)")

_per_thread = threading.local()


def build_analyzer() -> tantivy.TextAnalyzer:
    """The part of the analysis that tantivy runs, on text from `prepare`."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (
        tantivy.Filter.remove_long(130),
        tantivy.Filter.lowercase(),
        tantivy.Filter.custom_stopword(_STOP_WORDS.split()),
        tantivy.Filter.ascii_fold(),
        tantivy.Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()


def prepare(text: str) -> str:
    """Rewrite text so that splitting at non-alphanumerics keeps C++, v3.11, U.S. and CJK words apart."""
    if not text.isascii():
        if not unicodedata.is_normalized("NFKC", text):
            text = unicodedata.normalize("NFKC", _SMALL_FIGURE.sub(r" \g<0>", text))
        text = _ACCENTED.sub(_unaccented, _IGNORED.sub("", text)).replace("’", "'").replace("ς", "σ")
        text = _CJK_RUN.sub(_characters_and_pairs, text)
    for needed, substitute, replacement in _REWRITES:
        if needed in text:
            text = substitute(replacement, text)
    if _INNER_DOT.search(text):
        text = _DOTTED.sub(_undotted, text)
    return text


def terms(text: str) -> list[str]:
    """The terms under which the index files this text, without stop words."""
    if not hasattr(_per_thread, "analyzer"):
        _per_thread.analyzer = build_analyzer()
    return _per_thread.analyzer.analyze(prepare(text).encode(errors="replace").decode())


def _unaccented(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFD", match[0])[0]


def _characters_and_pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run)} {' '.join(map(str.__add__, run, run[1:]))} "


def _undotted(match: re.Match[str]) -> str:
    """U.S becomes US; 3.11 keeps its parts and gains a term for the whole."""
    dotted = match[0]
    return f"{dotted} {dotted.replace('.', 'dot')} " if dotted[0].isdigit() else dotted.replace(".", "")
