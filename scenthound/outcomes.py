"""The names for how a URL ended. They are stored, so a name never changes its meaning."""

from scenthound.explained import Explained


class Outcome(Explained):
    """What became of a URL. `meaning` says it in words for the user."""

    STORED = "stored", "fetched and stored"
    COPY = "copy", "stored, with the same text as another page"
    NEAR_COPY = "near-copy", "stored, with nearly the same text as another page"
    NOT_CANONICAL = "not-canonical", "stored, and names another URL as its canonical one"
    SOFT_404 = "soft-404", "answered 200 with what the site shows for pages that do not exist"
    EMPTY_SHELL = "empty-shell", "stored, but its content is built by JavaScript"
    CONTEXT_ONLY = "context-only", "its table of contexts is stored, the document is not"
    UNCHANGED = "unchanged", "revisited, and the stored version is still current"
    NOINDEX = "noindex", "the page asks not to be indexed, so only its links are kept"
    FILTERED = "filtered", "a pipeline or middleware of your own dropped it, so at most its links are kept"
    REDIRECT = "redirect", "leads to another URL"
    READ = "read", "a robots.txt, sitemap, feed, search or probe that was read"

    GONE = "gone", "a stored page that the site no longer has"
    NOT_FOUND = "not-found", "the server answered 404 or 410"
    HTTP_ERROR = "http-error", "the server answered with an error"
    CHALLENGE = "challenge", "a bot check or a waiting room answered in the page's place"
    LOGIN_WALL = "login-wall", "a request to log in answered in the page's place"
    MAINTENANCE = "maintenance", "a notice that the site is down answered in the page's place"
    UNCONFIRMED = (
        "unconfirmed",
        "answered without its content; the stored version stays until later runs agree",
    )
    TIMEOUT = "timeout", "no answer within the time limit"
    DNS_ERROR = "dns-error", "the host name does not resolve"
    TLS_ERROR = "tls-error", "the secure connection or its certificate failed"
    CONNECTION_ERROR = "connection-error", "the connection was refused or broke"
    TOO_LARGE = "too-large", "past a size limit, and useless in part"
    UNSUPPORTED_TYPE = "unsupported-type", "not HTML, text, PDF, DOCX, PPTX, XLSX, ODT or EPUB"
    UNREADABLE = "unreadable", "the content could not be read"
    RENDER_FAILED = "render-failed", "a shell whose scripts hung, crashed or never finished in the browser"
    BAD_REDIRECT = "bad-redirect", "a redirect loop, too long a chain, or no usable target"
    CRASHED = "crashed", "set aside, because workers died each time they held it"

    ROBOTS_DISALLOWED = "robots-disallowed", "robots.txt forbids it"
    PRIVATE_ADDRESS = "private-address", "leads to a private, loopback or link-local address"
    OUT_OF_SCOPE = "out-of-scope", "outside --scope, --allow or --deny"
    TOO_DEEP = "too-deep", "beyond --max-depth, or the ordering's own depth allowance"
    NOFOLLOW = "nofollow", "the link or its page is marked nofollow"
    TRAP = "trap", "part of an endless family of URLs"
    URL_TOO_LONG = "url-too-long", "longer than the limit for URLs"
    DROPPED = "dropped", "among the lowest scores of a full frontier; it can be found again"


#: A record with one of these outcomes is a version of a page: it has text, terms and links.
PAGES = frozenset(
    {
        Outcome.STORED,
        Outcome.COPY,
        Outcome.NEAR_COPY,
        Outcome.NOT_CANONICAL,
        Outcome.SOFT_404,
        Outcome.EMPTY_SHELL,
    }
)

#: No version of the page is kept, but its links are of use.
LINKS_ONLY = frozenset({Outcome.NOINDEX, Outcome.FILTERED, Outcome.CONTEXT_ONLY})

#: Outcomes whose links are followed.
EXPANDED = (PAGES - {Outcome.SOFT_404}) | LINKS_ONLY | {Outcome.UNCHANGED, Outcome.RENDER_FAILED}

#: A request gave what the crawl is for.
GAINS = PAGES | LINKS_ONLY | {Outcome.UNCHANGED, Outcome.GONE}

#: Something else answered in the page's place, whatever the status. It says nothing about the page.
INTERSTITIALS = frozenset({Outcome.CHALLENGE, Outcome.LOGIN_WALL, Outcome.MAINTENANCE})

#: A request was tried and gave nothing.
FAILURES = INTERSTITIALS | frozenset(
    {
        Outcome.NOT_FOUND,
        Outcome.HTTP_ERROR,
        Outcome.UNCONFIRMED,
        Outcome.TIMEOUT,
        Outcome.DNS_ERROR,
        Outcome.TLS_ERROR,
        Outcome.CONNECTION_ERROR,
        Outcome.TOO_LARGE,
        Outcome.UNREADABLE,
        Outcome.RENDER_FAILED,
        Outcome.BAD_REDIRECT,
        Outcome.CRASHED,
    }
)
