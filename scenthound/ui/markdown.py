"""A document's Markdown as HTML.

All of its text is escaped. The only tags are those that the parser's rules make, the only attributes
those set here, and no element loads anything.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from scenthound.store.snippets import Span, pieces

#: Keeps a document's ids apart from the interface's own.
ID_PREFIX = "at-"

_OWN_TAG = re.compile(r"<(/?)(sup|sub|b|i|del|br)>")
# As in Pandoc: no space just inside the dollars and no digit after them, so that prices stay text.
_FORMULA = re.compile(r"\$\$((?:[^$\\]|\\.){1,4000})\$\$|\$(?!\s)((?:[^$\\\n]|\\.){1,1000})(?<!\s)\$(?!\d)")
_HEADING_ID = re.compile(r" \{#([\w.:%-]+)\}$")
_WRAPPERS = {
    "table_open": '<div class="scroll" role="group" aria-label="Table" tabindex="0"><table>',
    "table_close": "</table></div>",
}


class Heading(NamedTuple):
    """An entry of a document's outline."""

    level: int  # 1 for the highest that the document has
    text: str
    id: str


class Target(NamedTuple):
    """Where a link leads."""

    href: str
    is_outside: bool


class Rendered(NamedTuple):
    """A document's body and its outline."""

    html: Markup
    outline: list[Heading]
    title_id: str = ""  # of the heading that was left out for repeating the title


def _own_tag(state: StateInline, silent: bool) -> bool:
    """The few tags without attributes that our Markdown uses."""
    found = _OWN_TAG.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push("own_tag", found[2], 0).markup = found[1]
        state.pos = found.end()
    return bool(found)


def _formula(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found and "`" not in found[0] and "](" not in found[0]:
        if not silent:
            token = state.push("formula", "", 0)
            token.content, token.block = (found[1] or found[2]).strip(), bool(found[1])
        state.pos = found.end()
        return True
    return False


_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.inline.ruler.before("escape", "formula", _formula)
_parser.inline.ruler.before("autolink", "own_tag", _own_tag)
# Each target is parsed as a URL when it is written, and the library's own pass is slow.
_parser.normalizeLink = lambda url: url  # type: ignore[method-assign]


def render(
    markdown: str,
    titles: Sequence[str],
    target_of: Callable[[str], Target | None],
    marks_in: Callable[[str], Sequence[Span]],
) -> Rendered:
    """A first heading that is one of `titles` is left out. A link without a target is only its text."""
    tokens = _parser.parse(markdown)
    headings = list(_take_headings(tokens))
    title_id = ""
    if headings and headings[0][0] == 0 and headings[0][1].text in titles:
        title_id = headings.pop(0)[1].id
        tokens[0].hidden, tokens[1].children, tokens[2].hidden = True, [], True
    ranks = {level: rank for rank, level in enumerate(sorted({one.level for _, one in headings}), 1)}
    for place, heading in headings:
        tokens[place].tag = tokens[place + 2].tag = f"h{min(ranks[heading.level] + 1, 6)}"
        tokens[place].meta = {"id": heading.id}
    writer = _Writer(target_of, marks_in)
    outline = [heading._replace(level=ranks[heading.level]) for _, heading in headings if heading.text]
    return Rendered(Markup("".join(map(writer.block, tokens))), outline, title_id)


def marked(text: str, marks: Sequence[Span]) -> str:
    """The text as HTML, with its marks."""
    if not marks:
        return str(escape(text))
    return "".join(
        f"<mark>{escape(part)}</mark>" if is_marked else escape(part)
        for part, is_marked in pieces(text, marks)
    )


def _take_headings(tokens: list[Token]) -> Iterator[tuple[int, Heading]]:
    """Each heading with its place among the tokens. Its `{#id}` is taken out of its text."""
    used: set[str] = set()
    for place, token in enumerate(tokens):
        if token.type != "heading_open":
            continue
        inline = tokens[place + 1]
        children, given = inline.children or [], _HEADING_ID.search(inline.content)
        if given and children:
            children[-1].content = children[-1].content.removesuffix(given[0])
        text = "".join(child.content for child in children).strip()
        name = unquote(given[1]) if given else "-".join(re.findall(r"\w+", text.lower()))
        name = f"{name}-{place}" if name in used or not name else name
        used.add(name)
        yield place, Heading(int(token.tag[1]), text, ID_PREFIX + name)


class _Writer:
    """Writes tokens as HTML."""

    def __init__(
        self, target_of: Callable[[str], Target | None], marks_in: Callable[[str], Sequence[Span]]
    ) -> None:
        self._target_of, self._marks_in = target_of, marks_in

    def block(self, token: Token) -> str:
        if token.type == "inline":
            return "".join(self._inline(token.children or []))
        if token.type in ("fence", "code_block"):
            code = token.content.rstrip()
            # One line, such as a signature, can wrap. Several may scroll, which takes the keyboard's focus.
            layout = 'tabindex="0"' if "\n" in code else 'class="wraps"'
            return f'<pre {layout} dir="ltr"><code>{self._text(code)}</code></pre>'
        if token.hidden or token.type in _WRAPPERS:
            return _WRAPPERS.get(token.type, "")
        if token.nesting < 0:
            return f"</{token.tag}>"
        attributes = {
            "id": token.meta.get("id"),
            "start": token.attrGet("start"),
            "class": str(token.attrGet("style") or "").removeprefix("text-align:"),
            "dir": "auto" if token.level == 0 else None,
        }
        written = "".join(
            f' {name}="{escape(value)}"' for name, value in attributes.items() if value or value == 0
        )
        return f"<{token.tag}{written}>"

    def _inline(self, tokens: list[Token]) -> Iterator[str]:
        link_end, open_tags = "", []
        for token in tokens:
            match token.type:
                case "text":
                    yield self._text(token.content)
                case "code_inline":
                    yield f"<code>{self._text(token.content)}</code>"
                case "formula":
                    yield f'<span class="formula{" apart" * token.block}">{self._text(token.content)}</span>'
                case "softbreak":
                    yield "\n"
                case "link_open":
                    yield (start := self._link(token.attrGet("href")))
                    link_end = "</a>" if start else ""
                case "link_close":
                    yield link_end
                    link_end = ""
                case "image":
                    yield self._image(token, is_in_link=bool(link_end))
                case "own_tag" if token.tag != "br" and not token.markup:
                    open_tags.append(token.tag)
                    yield f"<{token.tag}>"
                case "own_tag" if token.tag != "br":
                    yield f"</{open_tags.pop()}>" if open_tags else ""
                case _:
                    yield f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"
        yield from (f"</{tag}>" for tag in reversed(open_tags))

    def _image(self, token: Token, is_in_link: bool) -> str:
        """Its description, which leads to the image."""
        text = self._text("".join(child.content for child in token.children or []))
        start = "" if is_in_link else self._link(token.attrGet("src"))
        return f'<span class="image">{start}Image{": " * bool(text)}{text}{"</a>" * bool(start)}</span>'

    def _link(self, href: object) -> str:
        target = self._target_of(str(href))
        if target is None:
            return ""
        outside = ' class="outside" rel="noreferrer nofollow"' * target.is_outside
        return f'<a href="{escape(target.href)}"{outside}>'

    def _text(self, text: str) -> str:
        return marked(text, self._marks_in(text))
