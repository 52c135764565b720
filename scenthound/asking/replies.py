"""Read a yes or a no, and nothing else, from what a language model wrote."""

import json
import re

_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_KEYS = r"answer|verdict|decision|result|response|relevant|is[_ ]?relevant|on[_ -]?topic"
#: Where reasoning ends and begins, as DeepSeek, Qwen, Magistral and gpt-oss mark it.
_THOUGHT_END = re.compile(r"</think(?:ing)?>|</reasoning>|\[/think\]|<\|channel\|>final<\|message\|>")
_THOUGHT_START = re.compile(r"<think(?:ing)?>|<reasoning>|\[think\]|<\|channel\|>analysis")
_DECORATION = re.compile(r"</?[a-z_]+>|<\|\w+\|>|```(?:json)?|\\(?:boxed|text)|[*`\"'“”‘’#{}\[\]]")
#: "No doubt it is" and "yes or no" are not answers, so the word has to end its clause.
_WORD = r"(yes|no|true|false)(?=[ \t]*(?:$|[.,;:!。，(–—]|- ))(?!, or\b)"
_LABELLED = re.compile(rf"\b(?:{_KEYS})(?: is| would be|\s*[:=]| is:)\s*{_WORD}", re.MULTILINE)
_AT_LINE_START = re.compile(rf"^[\s_-]*{_WORD}", re.MULTILINE)
_AT_END = re.compile(r"(?:[.:!]|\b(?:so|therefore|thus),?)\s+(yes|no)[.!]?\Z")
_QUOTED = re.compile(r"(?m)^\s*>.*$")


def read_answer(reply: str) -> bool | None:
    """None if the reply gives neither answer, or both."""
    text = _THOUGHT_END.split(reply.lower())[-1]
    if _THOUGHT_START.search(text):  # it was cut off before its conclusion
        return None
    words = _in_json(text) or _in_prose(text)
    answers = {_WORDS[word] for word in words}
    return answers.pop() if len(answers) == 1 else None


def _in_json(text: str) -> list[str]:
    try:
        found = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return []
    values = {key: word for key, value in found.items() if (word := str(value).strip(" .").lower()) in _WORDS}
    # Under another name, such as "off_topic", true may mean no.
    named = [word for key, word in values.items() if re.fullmatch(_KEYS, key)]
    return named or [word for word in values.values() if len(found) == 1 and word in ("yes", "no")]


def _in_prose(text: str) -> list[str]:
    text = _DECORATION.sub("", _QUOTED.sub("", text)).strip(" \t\r\n_").replace("\r", "")
    return [word for form in (_LABELLED, _AT_LINE_START, _AT_END) for word in form.findall(text)]
