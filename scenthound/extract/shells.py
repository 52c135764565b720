"""Detect empty shells: pages whose content would be built by JavaScript."""

import re

from selectolax.lexbor import LexborNode

from scenthound.extract.content import Content
from scenthound.extract.flatten import is_blank
from scenthound.extract.page import Page
from scenthound.extract.sizes import size_of, size_of_all

#: A page with this much text is no shell, and one with less than this beside its headings says nothing.
_LITTLE_TEXT, _NEXT_TO_NONE = 200, 12
MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [ng-app], [data-reactroot]"
_SPINNERS = (
    "[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i], [class*=loader i], "
    "[class*=loading i], [id*=loading i]"
)
_SLOTS = (
    "main, [role=main], article, router-outlet, router-view, [ng-view], [ui-view], [hx-get], turbo-frame, "
    "div[id], section[id], ul[id], ol[id], tbody[id], div[class*=content i], div[data-src]"
)
_FOR_EXTRAS = re.compile(
    r"search|comment|disqus|\bads?\b|banner|modal|dialog|popup|overlay|toast|tooltip|cookie|consent|menu|nav"
    r"|head|foot|side|logo|share|social|fb-root|clear|spacer|icon|\btop\b|\btoc\b",
    re.I,
)
_MEDIA = "img, video, audio, embed, object, form, iframe"
_LOADING = (
    r"loading|please wait|one moment|fetching|laden|lädt|wird geladen|bitte warten|chargement|cargando"
    r"|carregando|caricamento|ładowanie|laddar|yükleniyor|загрузка|загружается"
)
_WAITING = re.compile(
    rf"^\W*(?:{_LOADING})\W*$|^.{{0,30}}\b(?:{_LOADING})\b.{{0,40}}(?:\.\.\.|…)$"
    r"|^\W*(?:loading\b.{0,30}\b)?please wait\b.{0,50}$"
    r"|^.{0,40}\b(?:redirecting|be(?:ing)? redirected|weitergeleitet)\b"
    r"|^.{0,10}(?:読み込み中|加载中|正在加载|載入中|로딩 ?중).{0,10}$"
    r"|(?:enable|requires?|turn on|needs?|without|aktivieren sie) javascript"
    r"|javascript (?:is |must be )?(?:required|disabled|enabled)",
    re.I | re.M,
)


def is_shell(page: Page, body: LexborNode, content: Content) -> bool:
    """For a page with scripts, whose text has been read. It undoes the removals from the body."""
    root, bare, removals = content
    own = "" if bare else page.text
    if len(own) >= _LITTLE_TEXT:
        return False
    if _WAITING.search(own):
        return True
    has_text = not bare and size_of(root) - size_of_all(root.css("h1, h2, h3")) >= _NEXT_TO_NONE
    has_media = root.css_first(f":is({_MEDIA}):not(header *, nav *)") and not root.css_first(_SPINNERS)
    removals.undo()  # or every box that held only boilerplate would be empty too
    if (mount := body.css_first(MOUNT_POINTS)) and is_blank(mount):
        return True
    if has_text or has_media:
        return False
    components = [node for node in body.css(":empty")[:200] if "-" in (node.tag or "")]
    if body.css_first(_SPINNERS) or any(map(_awaits_content, body.css(_SLOTS)[:200] + components)):
        return True
    notices = " ".join(node.text_lexbor().lower() for node in body.css("noscript")[:10])
    return not (own or body.css_first(_MEDIA)) and (not page.links or "javascript" in notices)


def _awaits_content(slot: LexborNode) -> bool:
    is_empty = is_blank(slot) and not slot.css_first(_MEDIA)
    return is_empty and not _FOR_EXTRAS.search(f"{slot.tag} {slot.id} {slot.attrs.get('class')}")
