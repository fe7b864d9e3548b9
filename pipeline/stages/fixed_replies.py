"""Replies that state no fact about the world, and so need no source."""

from pipeline.stages.words import HAN

# English, then Chinese.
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


def fixed_reply(kind: str, message: str) -> str:
    return _FIXED_REPLIES[kind][bool(HAN.search(message))]


def kind_of_reply(reply: str) -> str | None:
    """Which fixed reply this is, if any. A transcript doesn't carry its replies' modes."""
    return _KINDS.get(reply)
