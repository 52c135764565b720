"""Turn a text from a page's data into HTML: one that is HTML, Markdown or plain, or an editor's tree."""

import re
from html import escape, unescape
from typing import Any

from scenthound.extract.state import MAX_DEPTH

_HTML = re.compile(r"</(?:p|div|h[1-6]|li|table|pre|a|b|strong|em)>|<br\s*/?>|<img\s", re.I)
_MARKDOWN = re.compile(r"^(?:#{1,6} \S|```|[-*] \S.*\n[-*] )|\]\([^\s()]+\)|\*\*\w[^*\n]*\*\*", re.M)
_HEADING = re.compile(r"h(?:eading)?([1-6]|one|two|three)?")
_LEVELS = {"one": "1", "two": "2", "three": "3"}
#: By the names that Contentful, Portable Text, ProseMirror, Slate, Lexical and Strapi give their nodes.
_TAGS = {
    "paragraph": "p", "p": "p", "block": "p", "blockquote": "blockquote", "quote": "blockquote",
    "list": "ul", "bulletlist": "ul", "bulletedlist": "ul", "unorderedlist": "ul",
    "orderedlist": "ol", "numberedlist": "ol", "listitem": "li", "codeblock": "pre", "code": "pre",
    "table": "table", "tablerow": "tr", "tablecell": "td", "tableheader": "th", "tableheadercell": "th",
    "link": "a", "hyperlink": "a", "hardbreak": "br", "linebreak": "br",
}  # fmt: skip


def text_as_html(text: str) -> str:
    if _HTML.search(unescape(text[:2000]) if "<" not in text else ""):  # JSON-LD often escapes it
        text = unescape(text)
    if _MARKDOWN.search(text) and not text.lstrip().startswith("<"):
        from markdown_it import MarkdownIt

        return str(MarkdownIt().enable("table").render(text))
    if _HTML.search(text):
        return f"<div>{text}</div>"
    lines = re.split(r"\n\s*\n" if re.search(r"\n\s*\n", text) else "\n", unescape(text))
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line.strip())


def is_block(node: dict[str, Any]) -> bool:
    """Whether it is a paragraph, a heading or the like in an editor's tree."""
    return _tag(node) not in ("", "a", "br") and isinstance(_children(node), list)


def block_as_html(node: Any, depth: int = 0) -> str:
    if not isinstance(node, dict) or depth > MAX_DEPTH:
        return ""
    tag, children = _tag(node), _children(node)
    if not isinstance(children, list):
        text = node.get("text", node.get("value"))
        return "<br>" if tag == "br" else escape(text) if isinstance(text, str) else ""
    inner = "".join(block_as_html(child, depth + 1) for child in children)
    if tag == "a":
        target = _setting(node, "url", "uri", "href")
        return f'<a href="{escape(target)}">{inner}</a>' if target else inner
    return f"<{tag}>{inner}</{tag}>" if tag else inner


def _children(node: dict[str, Any]) -> Any:
    return node.get("children", node.get("content"))


def _tag(node: dict[str, Any]) -> str:
    kind = re.sub("[-_]", "", _setting(node, "nodeType", "_type", "type").lower())
    if kind == "block":
        kind = "listitem" if node.get("listItem") else _setting(node, "style").replace("normal", "") or kind
    if heading := _HEADING.fullmatch(kind):
        level = _LEVELS.get(heading[1], heading[1]) or _setting(node, "level", "tag")[-1:]
        return f"h{level}" if level and level in "123456" else "h2"
    if kind == "list" and _setting(node, "listType", "format") in ("number", "ordered"):
        return "ol"
    return _TAGS.get(kind, "")


def _setting(node: dict[str, Any], *names: str) -> str:
    """The first of these that the node has, by itself or among its attributes."""
    holders = (node, node.get("attrs"), node.get("data"), node.get("fields"))
    found = (holder.get(name) for holder in holders if isinstance(holder, dict) for name in names)
    return next((str(value) for value in found if value and isinstance(value, str | int)), "")
