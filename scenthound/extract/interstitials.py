"""Detect interstitials: bot checks, waiting rooms, login walls and maintenance pages.

An interstitial stands in front of a page. It has next to nothing of its own to read, and it has a way
past it: a puzzle, a script that sets a cookie, a reload, a password field. These are the same for every
vendor and language. Words only help, and only where a page says little else.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scenthound.extract import interstitial_words as words
from scenthound.extract.formats import Format, format_of
from scenthound.extract.markup import RefusedError, names, parse
from scenthound.extract.page import Page
from scenthound.extract.scanning import Scanner
from scenthound.extract.shells import MOUNT_POINTS
from scenthound.outcomes import Outcome
from scenthound.web.charsets import decode
from scenthound.web.urls import locate, resolve

#: The error statuses with which interstitials are served.
REFUSALS = frozenset({401, 403, 405, 429, 503})
#: Bytes of UTF-8, which say about as much in any script. A page with more text than this is a page.
MAX_TEXT = 1200
#: A notice of a few sentences, and one of a line or two.
_SHORT, _TINY = 500, 150
_FEW_LINKS = 3
_MAX_BODY, _USUAL_BODY = 2**20, 2**15
_QUICK_RELOAD = 60  # seconds

_READABLE = (Outcome.STORED, Outcome.EMPTY_SHELL, Outcome.NOINDEX)
_UNSEEN = "script, style, template, svg, select, textarea"
_TEMPLATE = (
    "header, footer, nav, aside, dialog, [hidden], [role=banner], [role=navigation], [role=contentinfo], "
    "[role=complementary], [role=dialog], [aria-hidden=true]"
)
_BOX = re.compile(r"side|header|footer|nav|menu|modal|popup|dropdown|widget|display: ?none", re.I)
_PUZZLE = re.compile(r"captcha|turnstile|(?<![a-z])challenge", re.I)
_FIELDS = "textarea, select, input:not([type=hidden], [type=submit], [type=button], [type=checkbox])"
_SETS_COOKIE = re.compile(r"\.cookie\s*=(?!=)")
_RELOADS = re.compile(r"location\.reload\(|location(?:\.href)?\s*=\s*(?:\w+\.)?location\b")
_MOVES_ON = re.compile(r"location(?:\.href)?\s*=(?!=)|location\.(?:replace|assign|reload)\(|\.submit\(\)")
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*[\s;,]*(?:url\s*=\s*)?['"]?([^'"]*)""", re.I)
_MEASUREMENT = re.compile(r"\d[.,]\d\d?\b")
_CUES = Scanner(
    names("password captcha turnstile challenge sitekey .cookie refresh location"), literal=True, once=True
)
#: The ways past an interstitial as they stand in markup. Far fewer ordinary pages have these than `_CUES`.
_WAYS_PAST = Scanner(
    [
        r"""captcha|turnstile|sitekey|["'/_]challenge""",
        r"\.cookie ?=|location\.reload\(",
        r"""equiv=["']?refresh|type=["']?password""",
    ],
    once=True,
)
#: Headers by which a firewall says that it has answered in the site's place.
_DECLARATIONS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


class Interstitial(NamedTuple):
    """What stands in front of a page, and what shows it."""

    outcome: Outcome
    detail: str


def find_interstitial(
    body: bytes,
    url: str,
    headers: Mapping[str, str],
    status: int,
    page: Page | None = None,
    scripts_will_run: bool = False,
) -> Interstitial | None:
    """What the response is if it is an interstitial. `page`, if it was read, spares most pages the look.

    If `scripts_will_run`, a page that only asks for them is none: so does the shell of any app.
    """
    for name in _DECLARATIONS:
        if headers.get(name, "").lower() in ("challenge", "captcha"):
            return Interstitial(Outcome.CHALLENGE, f"status {status}, with {name}: {headers[name].lower()}")
    if len(body) > _MAX_BODY or (page is not None and not _may_be_one(page, body, url, headers)):
        return None
    content_type = headers.get("content-type", "")
    if format_of(body, content_type) is not Format.HTML:
        return None
    try:
        signs = _Signs(parse(decode(body, content_type)[0]), url, headers, status)
    except RefusedError:
        return None
    if signs.length > MAX_TEXT:
        return None
    signs.needs_scripts &= not scripts_will_run
    for outcome, sign in (
        (Outcome.LOGIN_WALL, signs.login_wall),
        (Outcome.MAINTENANCE, signs.maintenance),
        (Outcome.CHALLENGE, signs.challenge),
    ):
        if detail := sign():
            return Interstitial(outcome, f"status {status}, with {detail}")
    return None


def is_suspect(body: bytes, headers: Mapping[str, str]) -> bool:
    """A guess for an unread response. It misses a large one, and a notice that only its words give away."""
    if any(name in headers for name in (*_DECLARATIONS, "refresh", "retry-after")):
        return True
    return len(body) <= _USUAL_BODY and bool(_WAYS_PAST.scan(body))


def _may_be_one(page: Page, body: bytes, url: str, headers: Mapping[str, str]) -> bool:
    """A quick test that nearly every page fails."""
    if page.outcome not in _READABLE or len(page.text) > MAX_TEXT:
        return False
    is_passing = page.outcome is Outcome.NOINDEX or "no-store" in headers.get("cache-control", "").lower()
    if is_passing or "refresh" in headers or "retry-after" in headers:
        return True
    if _CUES.scan(body):
        return True
    if len(page.text) > 2 * _TINY:
        host = locate(url).host
        if len(page.text) > 2 * _SHORT or any(link.host == host and link.url != url for link in page.links):
            return False
    return words.any_notice(f"{page.title}\n{page.text}")


class _Signs:
    """What a document has and lacks. Each of its tests names the sign that it found, or returns ""."""

    def __init__(self, tree: LexborHTMLParser, url: str, headers: Mapping[str, str], status: int) -> None:
        self.refused = status >= 400
        self.says_when = "retry-after" in headers
        robots = [node.attributes.get("content") or "" for node in tree.css("meta[name=robots i]")]
        self.noindex = "noindex" in " ".join([headers.get("x-robots-tag", ""), *robots]).lower()
        #: The answer is not meant to be kept.
        self.passing = self.refused or self.noindex or "no-store" in headers.get("cache-control", "").lower()
        self.reloads = _reloads(tree, url, headers)
        self.script = "\n".join(node.text() for node in tree.css("script"))
        self.puzzle = any(map(_is_puzzle, tree.css("script[src], iframe, img, div, form, input")))
        self.fields = sum(not _is_puzzle(node) for node in tree.css(_FIELDS))
        self.gate = tree.css_first("form") is not None and not self.fields
        self.needs_scripts = bool(
            tree.css_first("script") and tree.css_first("noscript") and not tree.css_first(MOUNT_POINTS)
        )
        self.passwords = [node for node in tree.css("input[type=password i]") if not _is_in_a_box(node)]
        self.title = " ".join(node.text() for node in tree.css("title")[:1])
        self.own_links = _own_links(tree, url)

        _remove(tree, f"{_UNSEEN}, {_TEMPLATE}")
        self.shows = tree.css_first("img, video, table, pre, canvas") is not None
        self.heading = " ".join(node.text() for node in tree.css("h1, h2")[:1])
        self.content_links = _own_links(tree, url)
        self.wording = f"{self.title}\n{_text(tree)[:MAX_TEXT]}"
        _remove(tree, "a, label, button, noscript")
        self.text = _text(tree)
        self.length = len(self.text.encode(errors="replace"))

    def login_wall(self) -> str:
        if self.length > _SHORT:
            return ""
        named = words.LOGIN.search(f"{self.title}\n{self.heading}".lower())
        if self.passwords and self.content_links <= 4 * _FEW_LINKS:
            bare = self.length <= _TINY and not self.shows and self.content_links <= _FEW_LINKS
            if named or self.refused or bare or (self.noindex and self.content_links <= _FEW_LINKS):
                return "a password field and little else"
        if self.content_links <= _FEW_LINKS and self._says(words.MEMBERS_ONLY, self.length <= _TINY):
            return "a request to log in and little else"
        return ""

    def maintenance(self) -> str:
        bare = self.content_links <= _FEW_LINKS and self.length <= _SHORT
        if bare and self._says(words.MAINTENANCE, not self.own_links):
            return "a notice that the site is down and little else"
        return ""

    def challenge(self) -> str:
        if self.own_links > (4 * _FEW_LINKS if self.refused else _FEW_LINKS):
            return ""
        worded = words.CHALLENGE.search(self.wording.lower()) is not None
        suspect, short = worded or self.passing, self.length <= _SHORT
        # A form with fields of its own only uses the puzzle against spam.
        if self.puzzle and not self.fields and (self.refused or (short and (suspect or not self.own_links))):
            return "a puzzle and little else"
        lets_in = _SETS_COOKIE.search(self.script) and _MOVES_ON.search(self.script)
        if lets_in and (suspect or (short and not self.own_links)):
            return "a script that sets a cookie and loads the page again"
        if self.reloads or _RELOADS.search(self.script):
            # A webcam or a gauge reloads itself too.
            plain = short and not (self.own_links or self.shows or _MEASUREMENT.search(self.text))
            if worded or self.refused or plain or (self.noindex and short and not self.own_links):
                return "a short notice that reloads itself"
        if self.passing and short and self.text and not self.own_links and (self.gate or self.needs_scripts):
            return "a short notice, and only a button or a script to get past it"
        if self.says_when and short and not self.refused:
            return "a short notice and Retry-After"
        if worded and (self.refused or (short and self._says(words.CHALLENGE, not self.own_links))):
            return "a notice of a check or a queue and little else"
        return ""

    def _says(self, notice: re.Pattern[str], is_bare: bool) -> bool:
        """Whether the page gives this notice, and does not just mention it."""
        if not notice.search(self.wording.lower()):
            return False
        in_heading = notice.search(f"{self.title}\n{self.heading}".lower()) is not None
        return self.passing or self.says_when or (is_bare and (in_heading or self.length <= 2 * _TINY))


def _reloads(tree: LexborHTMLParser, url: str, headers: Mapping[str, str]) -> bool:
    declared = [node.attributes.get("content") or "" for node in tree.css("meta[http-equiv=refresh i]")]
    for found in filter(None, map(_REFRESH.match, [headers.get("refresh", ""), *declared])):
        target = resolve(found[2], url)
        if int(found[1]) <= _QUICK_RELOAD and target and target.key == locate(url).key:
            return True
    return False


def _is_puzzle(node: LexborNode) -> bool:
    attributes = node.attributes
    if "data-sitekey" in attributes:
        return True
    names = " ".join(attributes.get(name) or "" for name in ("id", "class", "name", "src", "action"))
    found = _PUZZLE.search(names[:500])
    # A picture or a section may be about a challenge of any kind.
    return bool(found and (found[0].lower() != "challenge" or node.tag in ("script", "iframe", "form")))


def _is_in_a_box(field: LexborNode) -> bool:
    """Whether a field is part of the site's template, as a login box in a corner is."""
    node = field.parent
    while node is not None and node.tag not in ("body", "main"):
        attributes = node.attributes
        if node.tag in ("header", "footer", "nav", "aside", "dialog") or "hidden" in attributes:
            return True
        if _BOX.search(" ".join(attributes.get(name) or "" for name in ("id", "class", "role", "style"))):
            return True
        node = node.parent
    return False


def _own_links(tree: LexborHTMLParser, url: str) -> int:
    """How many other pages of its own host the document links to."""
    own = locate(url)
    targets = (resolve(node.attributes.get("href") or "", url) for node in tree.css("a[href]")[:100])
    return len({target.key for target in targets if target and target.host == own.host} - {own.key})


def _remove(tree: LexborHTMLParser, selector: str) -> None:
    for node in reversed(tree.body.css(selector) if tree.body else []):
        if node.tag != "body":
            node.decompose(recursive=False)


def _text(tree: LexborHTMLParser) -> str:
    return " ".join(tree.body.text(separator=" ").split()) if tree.body else ""
