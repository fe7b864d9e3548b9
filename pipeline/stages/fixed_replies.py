"""Replies that state no fact about the world, and so need no source."""

LANGUAGES = ("en", "zh", "ja", "de", "fr", "es")

# In the order of `LANGUAGES`.
_FIXED_REPLIES = {
    "greeting": (
        "Hello! Ask me anything about your documents.",
        "你好！关于你的文档，尽管问我。",
        "こんにちは。資料について何でも聞いてください。",
        "Hallo! Fragen Sie mich etwas zu Ihren Dokumenten.",
        "Bonjour ! Posez-moi une question sur vos documents.",
        "¡Hola! Pregúntame lo que quieras sobre tus documentos.",
    ),
    "thanks": (
        "You're welcome!",
        "不客气！",
        "どういたしまして。",
        "Gern geschehen!",
        "Avec plaisir !",
        "¡De nada!",
    ),
    "farewell": ("Goodbye!", "再见！", "さようなら。", "Auf Wiedersehen!", "Au revoir !", "¡Adiós!"),
    "acknowledgement": (
        "What else would you like to know?",
        "还想了解什么？",
        "ほかに知りたいことはありますか？",
        "Was möchten Sie noch wissen?",
        "Que voulez-vous savoir d'autre ?",
        "¿Qué más quieres saber?",
    ),
    "wellbeing": (
        "Ready to help. What would you like to know?",
        "随时可以帮忙。你想了解什么？",
        "いつでもお手伝いできます。何を知りたいですか？",
        "Ich bin bereit. Was möchten Sie wissen?",
        "Prêt à vous aider. Que voulez-vous savoir ?",
        "Listo para ayudar. ¿Qué quieres saber?",
    ),
    "identity": (
        "I'm groundchat, a program that answers from your documents and shows its source. "
        'Ask a question, or try "what do you have?"',
        "我是 groundchat，一个根据你的文档回答问题并给出出处的程序。",
        "groundchat です。資料をもとに質問に答え、出典を示すプログラムです。",
        "Ich bin groundchat, ein Programm, das aus Ihren Dokumenten antwortet und die Quelle nennt.",
        "Je suis groundchat, un programme qui répond à partir de vos documents et cite sa source.",
        "Soy groundchat, un programa que responde a partir de tus documentos y cita su fuente.",
    ),
    "complaint": (
        "Sorry about that. Naming the subject, or asking in other words, may help me find it.",
        "抱歉。说出具体的主题或换个问法，也许能帮我找到答案。",
        "すみません。主題を挙げるか、別の言い方で聞いていただくと見つかるかもしれません。",
        "Entschuldigung. Nennen Sie das Thema oder fragen Sie mit anderen Worten, dann finde ich es eher.",
        "Désolé. Nommer le sujet ou reformuler la question peut m'aider à trouver.",
        "Lo siento. Nombrar el tema o preguntar con otras palabras puede ayudarme a encontrarlo.",
    ),
    "not_found": (
        "I couldn't find that in the sources.",
        "资料里没有找到答案。",
        "資料の中に答えは見つかりませんでした。",
        "Dazu habe ich in den Quellen nichts gefunden.",
        "Je n'ai pas trouvé cela dans les sources.",
        "No he encontrado eso en las fuentes.",
    ),
    "left_out": (
        "(Part of the model's reply was left out, since I couldn't confirm it in the sources.)",
        "（模型回答的一部分无法在资料中得到证实，已略去。）",
        "（モデルの回答の一部は資料で確認できなかったため、省きました。）",
        "(Ein Teil der Antwort des Modells fehlt, da ich ihn in den Quellen nicht bestätigen konnte.)",
        "(Une partie de la réponse du modèle a été omise, faute de confirmation dans les sources.)",
        "(Se omitió parte de la respuesta del modelo, porque no pude confirmarla en las fuentes.)",
    ),
    "nothing_new": (
        "I have nothing more on that in the sources.",
        "关于这个话题，资料里没有更多内容了。",
        "この話題について、資料にはこれ以上の内容がありません。",
        "Mehr steht dazu nicht in den Quellen.",
        "Les sources n'en disent pas plus.",
        "Las fuentes no dicen más sobre eso.",
    ),
    "no_topic": (
        "What would you like to hear about?",
        "你想了解什么？",
        "何について知りたいですか？",
        "Worüber möchten Sie etwas erfahren?",
        "De quoi voulez-vous parler ?",
        "¿Sobre qué quieres saber?",
    ),
    "no_sources": (
        "I have no documents yet. Add some with `groundchat ingest PATH`.",
        "还没有任何文档。请先运行 `groundchat ingest PATH`。",
        "資料がまだありません。`groundchat ingest PATH` で追加してください。",
        "Ich habe noch keine Dokumente. Fügen Sie welche mit `groundchat ingest PATH` hinzu.",
        "Je n'ai pas encore de documents. Ajoutez-en avec `groundchat ingest PATH`.",
        "Aún no tengo documentos. Añádelos con `groundchat ingest PATH`.",
    ),
    "source": ("That is from", "出处：", "出典：", "Das steht in", "Cela vient de", "Eso viene de"),
    "catalogue": ("Documents", "文档", "資料", "Dokumente", "Documents", "Documentos"),
}
_KINDS = {reply: kind for kind, replies in _FIXED_REPLIES.items() for reply in replies}


def fixed_reply(kind: str, language: str = "en") -> str:
    """In English, for a language that has none."""
    return _FIXED_REPLIES[kind][LANGUAGES.index(language) if language in LANGUAGES else 0]


def kind_of_reply(reply: str) -> str | None:
    """Which fixed reply this is, if any. A transcript doesn't carry its replies' modes."""
    return _KINDS.get(reply)
