"""What a message wants, for the messages that are plain from their wording, and the fixed replies."""

import re
from typing import Literal, get_args

from pipeline.stages.words import HAN

Act = Literal[
    "question",
    "more",
    "catalogue",
    "greeting",
    "thanks",
    "farewell",
    "acknowledgement",
    "wellbeing",
    "identity",
    "complaint",
]
ACTS: tuple[Act, ...] = get_args(Act)

# The commonest wordings skip the network, which recognises the rest.
_WORDINGS: dict[Act, tuple[str, str]] = {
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

# English, then Chinese. None states a fact about the world, so none needs a source.
_FIXED_REPLIES = {
    "greeting": ("Hello! Ask me anything about your documents.", "你好！关于你的文档，尽管问我。"),
    "thanks": ("You're welcome!", "不客气！"),
    "farewell": ("Goodbye!", "再见！"),
    "acknowledgement": ("What else would you like to know?", "还想了解什么？"),
    "wellbeing": ("Ready to help. What would you like to know?", "随时可以帮忙。你想了解什么？"),
    "identity": (
        "I'm groundchat, a program that answers from your documents and shows its source. "
        'Ask a question, or try "what do you have?"',
        "我是 groundchat，一个根据你的文档回答问题并给出出处的程序。",
    ),
    "complaint": (
        "Sorry about that. Naming the subject, or asking in other words, may help me find it.",
        "抱歉。说出具体的主题或换个问法，也许能帮我找到答案。",
    ),
    "not_found": ("I couldn't find that in the sources.", "资料里没有找到答案。"),
    "nothing_new": ("I have nothing more on that in the sources.", "关于这个话题，资料里没有更多内容了。"),
    "no_topic": ("What would you like to hear about?", "你想了解什么？"),
    "no_sources": (
        "I have no documents yet. Add some with `groundchat ingest PATH`.",
        "还没有任何文档。请先运行 `groundchat ingest PATH`。",
    ),
}
_KINDS = {reply: kind for kind, replies in _FIXED_REPLIES.items() for reply in replies}


def plain_act(message: str) -> Act | None:
    words = " ".join(re.findall(r"\w+", message.casefold()))
    return next((act for act, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def is_social(act: str | None) -> bool:
    return act in ACTS and act in _FIXED_REPLIES


def fixed_reply(kind: str, message: str) -> str:
    return _FIXED_REPLIES[kind][bool(HAN.search(message))]


def kind_of_reply(reply: str) -> str | None:
    """Which fixed reply this is, if any. A transcript doesn't carry its replies' modes."""
    return _KINDS.get(reply)
