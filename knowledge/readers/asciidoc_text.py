"""AsciiDoc's attributes, conditions and inline markup."""

import html
import re

from knowledge.readers.lines import Lines
from knowledge.readers.scripts import subscript, superscript

_MAX_VALUE_CHARACTERS = 1000  # values can be built from each other, doubling each time
_BUILT_IN = {
    **{"empty": "", "zwsp": "", "sp": " ", "nbsp": " ", "plus": "+", "asterisk": "*", "caret": "^"},
    **{"tilde": "~", "startsb": "[", "endsb": "]", "vbar": "|", "backslash": "\\", "backtick": "`"},
    **{"apos": "'", "quot": '"', "amp": "&", "lt": "<", "gt": ">", "deg": "°", "cpp": "C++", "litdd": "--"},
}
_ENTRY = re.compile(r":(!?)(\w[\w-]*)(!?):(?: +(.*))?")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([^\[\s]*)\[(.*)\]")
_REFERENCE = re.compile(r"(\\?)\{([\w-]+)\}")
_INLINE = re.compile(
    r"\\(?P<escaped>[*_`+#^~'<\[]|--)|\{(?P<attribute>[\w-]+)\}|(?P<entity>&#?\w{1,8};)"
    r"|(?<!`)`(?!['\"`])\+?(?P<literal>[^`]+?)\+?`|(?P<pluses>\+\+\+?)(?<!\w\+\+)(?P<passed>[^+]+)(?P=pluses)"
    r"|``(?P<quoted>[^`']+)''|\"`(?P<curly>[^`]+)`\""
    r"|(?<![\w/])(?P<macro>link|linkgit|xref|mailto|image|icon|kbd|btn|menu|pass|footnote|stem|https?):"
    r"(?P<target>[^\s\[\]]{0,500})\[(?P<label>[^\]]{0,1000})\]"
    r"|<<(?P<anchor>[\w#.:/-]+)(?:, *(?P<anchor_label>[^<>]+))?>>|\[\[[\w:.-]+\]\]|\(\(\([^()]*\)\)\)| \+$"
    r"|(?P<role>\[\.?[\w.-]{1,40}\])?(?:(?P<double>\*\*|__|##)(?<!\d\*\*)(?P<wide>[^\s*_#].{0,300}?)(?P=double)"
    r"|(?<![\w*#'])(?P<single>[*_#+'])(?P<narrow>[^\s*_#+'](?:(?:(?!(?P=single)).){0,300}?\S)?)(?P=single)(?!\w))"
    r"|\^(?P<raised>[^\s^{}.~][^\s^{}]{0,20})\^|~(?P<lowered>[^\s~/.]{1,20})~",
    re.DOTALL | re.MULTILINE,
)


class Attributes:
    def __init__(self) -> None:
        self.values = dict(_BUILT_IN)

    def take_directive(self, lines: Lines) -> bool:
        """Act on the next line if it sets an attribute or is a condition, and say whether it was."""
        if entry := _ENTRY.fullmatch(lines.peek()):
            if entry[1] or entry[3]:
                self.values.pop(entry[2].lower(), None)
            else:
                self.values[entry[2].lower()] = self.filled(entry[4] or "")[:_MAX_VALUE_CHARACTERS]
            return bool(lines.take())
        condition = _CONDITION.fullmatch(lines.peek())
        if not condition:
            return False
        lines.take()
        directive, names, content = condition.groups()
        defined = [name in self.values for name in re.split("[,+]", names.lower())]
        is_defined = all(defined) if "+" in names else any(defined)
        if directive in ("ifdef", "ifndef") and is_defined != (directive == "ifdef"):
            depth = int(not content)
            while depth and lines:
                if inner := _CONDITION.fullmatch(lines.take()):
                    depth += -1 if inner[1] == "endif" else inner[1] == "ifeval" or not inner[3]
        elif content and directive in ("ifdef", "ifndef"):
            lines.put_back(content)
        return True

    def filled(self, text: str) -> str:
        return _REFERENCE.sub(
            lambda name: name[0][1:] if name[1] else self.values.get(name[2].lower(), name[0]), text
        )

    def plain(self, text: str) -> str:
        """Text with its attributes filled in and without its markup."""
        # Those that stand for a sign wait, so that the sign is not read as markup.
        text = _REFERENCE.sub(lambda name: name[0] if name[2] in _BUILT_IN else self.filled(name[0]), text)
        return _without_markup(text)


def _without_markup(text: str) -> str:
    return _INLINE.sub(_shown, text)


def _shown(match: re.Match[str]) -> str:
    if match["attribute"]:
        return _BUILT_IN.get(match["attribute"], match[0])
    if match["entity"]:
        return html.unescape(match["entity"])
    if match["macro"]:
        return _macro_text(match["macro"], match["target"], match["label"])
    if match["raised"]:
        return superscript(match["raised"], match.string[match.start() - 1 : match.start()])
    if match["lowered"]:
        return subscript(match["lowered"])
    if quoted := match["quoted"] or match["curly"]:
        return f"“{_without_markup(quoted)}”"
    if stressed := match["wide"] or match["narrow"]:
        if "line-through" in (match["role"] or ""):
            return ""
        return _without_markup(stressed)
    label = match["anchor_label"] or match["anchor"]
    return match["escaped"] or match["literal"] or match["passed"] or _without_markup(label or "")


def _macro_text(macro: str, target: str, label: str) -> str:
    if macro == "linkgit":
        return f"{target}({label})"
    if macro == "footnote":
        return f" ({_without_markup(label)})" if label else ""
    if macro == "menu":
        return " > ".join(filter(None, (target, label)))
    if macro in ("kbd", "pass", "stem"):
        return label
    label = re.sub(r",? *\b\w+=.*", "", label).strip('"^')
    if macro in ("image", "icon"):
        return label.partition(",")[0]
    return _without_markup(label) or (f"{macro}:{target}" if macro.startswith("http") else target)
