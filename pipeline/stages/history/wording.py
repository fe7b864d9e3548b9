"""What a message wants, judged by its wording."""

import re
from dataclasses import replace

from knowledge.search.analysis import terms
from pipeline.stages.request import SMALL_TALK, Intent, Request

# In the order of the network's outputs.
ACTS: tuple[Intent, ...] = ("question", "more", "catalogue", *SMALL_TALK)
TOPIC_TERMS = 3
REMARK_WORDS = 5  # fewer may be search words

# The commonest wordings skip the network, which recognises the rest.
_WORDINGS: dict[Intent, tuple[str, str]] = {
    "more": (
        r"(tell me |say )?more( about (it|that|this|him|her|them))?|go on|continue",
        r"继续|还有[呢吗]|再多?[说讲]\w{0,3}|告诉我更多",
    ),
    "catalogue": (
        r"what( documents| sources| files| topics)? do you (have|know|know about)",
        r"你都?(有|知道)些?(什么|哪些)(资料|文档|文件)?",
    ),
    "greeting": (
        r"(hi|hello|hey|good (morning|afternoon|evening))( there)?",
        r"[你您]好[啊呀]?|嗨|哈[喽啰]|(早上|下午|晚上)好",
    ),
    "thanks": (r"thanks?( you)?( a lot| so much| very much)?|cheers", r"(非常)?(谢谢|多谢|感谢)[你您了啦]?"),
    "farewell": (r"(good)?bye|see you", r"再见|拜拜|晚安"),
    "acknowledgement": (r"ok(ay)?|i see|got it|great", r"好的?|嗯+|(明白|知道|懂)了"),
    "wellbeing": (r"how are you", r"[你您]好吗"),
    "identity": (r"(who|what) are you|help", r"你是谁|你叫什么(名字)?|你[能会]做什么"),
}
_PATTERNS = {
    act: re.compile(rf"((ok|okay|great|please|好的|请) ?)*({english}|{chinese})( please)?")
    for act, (english, chinese) in _WORDINGS.items()
}

_ASKS = re.compile(r"\?|\b(who|what|when|where|why|which|how)\b", re.IGNORECASE)
_ORDERS = re.compile(
    r"\b(tell|give|show) (me|us)\b|\b(please|need|want|wonder\w*|(like|love) to know)\b"
    r"|(^|[.!,] )(name|list|state|find|explain|describe|define|give|summari[sz]e)\b",
    re.IGNORECASE,
)
_POLAR = re.compile(
    r"(^|[.!?,] )((and|but|so|ok|oh) )?(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|"
    r"must|may|am)(n't)? (?!you (know|tell|explain|give|describe|name|say|list|share)\b)(?!.* or )"
    r"(?P<claim>[^.!,]*)$",
    re.IGNORECASE,
)


_NAMES_A_TOPIC = re.compile(
    r"(?:(?:(?:can|could) you |please )?tell me (?:\w+ )?about|(?:let'?s|can we) talk about"
    r"|i (?:really )?(?:love|like|enjoy|hate)|i(?:'m| am) (?:interested in|curious about)|explain|define"
    # "What is the fee?" asks for one fact, where "What is the GIL?" names a topic.
    r"|what do you know about|(?:what|who)(?:'s| is| are| was| were)(?! (?-i:the [a-z]))"
    r") (?P<topic>[^,;?!]+?)[.?!]*",
    re.IGNORECASE,
)
_MORE_THAN_A_NAME = re.compile(
    r"\b(of|for|in|to|wh(o|at|en|ere|y|ich)|how|is|are|do|does|did|can)\b", re.IGNORECASE
)


def asks(message: str) -> bool:
    return bool(_ASKS.search(message))


def is_polar(message: str) -> bool:
    """Whether yes or no would answer it."""
    return bool(_POLAR.search(message))


def as_statement(message: str) -> str:
    """A polar question without its opening verb: rough, but an NLI model reads it better than a question."""
    match = _POLAR.search(message)
    return f"{match['claim'].rstrip('? ')}." if match else message


_POLITE = r"(?:(?:please|can you|could you|give me|tell me|write|so|and),? )*"
_SUMMARY = re.compile(
    rf"{_POLITE}(?:summari[sz]e|sum up|(?:an? )?(?:short |brief )?(?:summary|overview) of) (?P<a>.+)"
    r"|请?(?:总结|概括)(?:一下)? ?(?P<d>.+)"
    r"|what(?:['’]?s| is) (?:in (?P<b>\S+\.\w{2,5})|(?P<c>\S+\.\w{2,5}) about)",
    re.IGNORECASE,
)
_LATEST = re.compile(
    rf"{_POLITE}(?:what(?:['’]?s| is| are) |any |show me )?(?:the )?"
    r"(?:(?:latest|recent|newest)(?: news| updates?| headlines| stories)?|new|news|updates?)"
    r"(?: (?:on|about|with|from|regarding) (?P<a>.+)|(?<=news) in (?P<b>.+))?"
    r"|(?:关于)?(?P<c>.*?)(?:有什么)?的?最新(?:消息|新闻|进展)(?:是什么)?",
    re.IGNORECASE,
)
_WANTS_SOMETHING_NEW = re.compile(
    r"\b((tell me|know|say|hear|learn)( a bit| a little)? more|(what|anything) else)\b", re.IGNORECASE
)


def _argument(pattern: re.Pattern[str], message: str) -> str | None:
    match = pattern.fullmatch(message.strip().rstrip("?.!？。 ").removesuffix(" please"))
    return next(filter(None, match.groups()), "").strip("\"'`“”, ") if match else None


def summary_request(message: str) -> str | None:
    """The name of the document to summarise, if that is what the message asks."""
    return _argument(_SUMMARY, message)


def latest_request(message: str) -> str | None:
    """The topic whose news the message asks for: empty for any, None if it asks something else."""
    return _argument(_LATEST, message)


def wants_something_new(message: str) -> bool:
    return bool(_WANTS_SOMETHING_NEW.search(message))


def plain_act(message: str) -> Intent | None:
    words = " ".join(re.findall(r"\w+", message.casefold()))
    return next((act for act, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def refine(request: Request) -> Request:
    message = request.message
    request = replace(request, wants_new=wants_something_new(message))
    if name := summary_request(message):
        return replace(request, intent="summary", subjects=(name,))
    if (topic := latest_request(message)) is not None:
        points_back = topic.casefold() in ("it", "that", "this", "him", "her", "them")
        return replace(
            request, intent="timeline", subjects=(" ".join(request.context_words) if points_back else topic,)
        )
    if request.intent != "question":
        return request
    match = _NAMES_A_TOPIC.fullmatch(message)
    topic = match["topic"] if match else message.rstrip(".?!")
    is_a_name = 0 < len(terms(topic)) <= TOPIC_TERMS and not _MORE_THAN_A_NAME.search(topic)
    if is_a_name and not request.previous and (match or not request.fallback):
        return replace(request, intent="topic", subjects=(topic,))
    if is_polar(message):
        return replace(request, intent="polar")
    is_remark = not (asks(message) or _ORDERS.search(message)) and len(message.split()) >= REMARK_WORDS
    return replace(request, intent="remark") if is_remark else request
