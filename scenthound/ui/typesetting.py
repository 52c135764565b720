"""A stored page as the body of its document: from its Markdown, or else from its plain text."""

from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

from markupsafe import Markup

from scenthound.extract.markdown import to_markdown
from scenthound.records import Record
from scenthound.store.snippets import Span
from scenthound.ui.markdown import ID_PREFIX, Rendered, Target, marked, render
from scenthound.web.urls import resolve

#: A browser takes seconds to lay out more characters of text than this. The JSON twin has them all.
LONGEST_SHOWN = 500_000
#: A response of more bytes takes too long to wait for, so the start of its text is shown meanwhile.
_QUICK, _MEANWHILE = 120_000, 50_000
_KEPT = 8


@dataclass(frozen=True)
class Source:
    """All that a document's body is made from, so that any thread can make it."""

    page: Record
    response: tuple[bytes, str] | None  # the body and its type; None if it is not stored
    stored: Collection[int]  # the keys among its links that lead to a stored page
    copy_url: Callable[[str], str]  # where the stored copy of a URL is shown
    marks_in: Callable[[str], Sequence[Span]]

    def plain(self, length: int = LONGEST_SHOWN) -> Rendered:
        headings = set(self.page.metadata.headings if self.page.metadata else ())
        lines = self.page.text[:length].split("\n")
        blocks = (
            ("h2" if line in headings else "p", marked(line, self.marks_in(line)))
            for line in lines[lines[0] in (self.page.title, self.page.headline) :]
        )
        return Rendered(Markup("".join(f'<{tag} dir="auto">{text}</{tag}>' for tag, text in blocks)), [])

    def typeset(self) -> Rendered:
        if self.response is None or len(self.page.text) > LONGEST_SHOWN:
            return self.plain()
        if not (markdown := to_markdown(*self.response, self.page.url)):
            return self.plain()
        titles = [self.page.headline or self.page.title, self.page.title]
        return render(markdown, titles, cache(self._target), self.marks_in)

    def _target(self, href: str) -> Target | None:
        place, mark, fragment = href.partition("#")
        if (address := resolve(place or self.page.url, self.page.url)) is None:
            return None
        anchor = f"#{ID_PREFIX}{unquote(fragment)}" if fragment else ""
        if address.key == self.page.key:
            return Target(anchor or "#content", False)
        if address.key in self.stored:
            return Target(self.copy_url(address.url) + anchor, False)
        return Target(address.url + mark + fragment, True)


class Typesetter:
    """Makes documents' bodies. The long ones are made on a thread, and the last of those are kept."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._long: dict[Hashable, Future[Rendered]] = {}

    def body(self, source: Source, identity: Hashable) -> tuple[Rendered, bool]:
        """The body, and whether it is final. `identity` is all that it depends on."""
        if source.response is None or len(source.response[0]) <= _QUICK:
            return source.typeset(), True
        if (work := self._long.get(identity)) and work.done():
            return work.result(), True
        meanwhile = source.plain(_MEANWHILE)
        if work is None:
            if len(self._long) >= _KEPT:
                self._long.pop(next(iter(self._long))).cancel()
            self._long[identity] = self._thread.submit(source.typeset)
        return meanwhile, False

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
