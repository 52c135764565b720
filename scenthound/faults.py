"""The names for failures that may pass. They are stored, so a name never changes its meaning."""

from scenthound.explained import Explained


class Fault(Explained):
    """Why a URL or a host waits. `meaning` says it in words for the user."""

    TIMEOUT = "timeout", "no answer within the time limit"
    DNS_ERROR = "dns-error", "the host name does not resolve"
    TLS_ERROR = "tls-error", "the secure connection or its certificate failed"
    CONNECTION_ERROR = "connection-error", "the connection was refused or broke"
    CUT_SHORT = "cut-short", "the response did not end within the time limit"
    SERVER_ERROR = "server-error", "the server answered 500, 502, 504 or the like"
    UNAVAILABLE = "unavailable", "the server answered 503, is down for maintenance, or cannot give robots.txt"
    RATE_LIMITED = "rate-limited", "the server answered 429"
    FORBIDDEN = "forbidden", "the server answered 403 for this page"
    REFUSED = "refused", "the server answered 403 for several pages in a row"
    CHALLENGE = "challenge", "a bot check or a waiting room answered in the page's place"
    LOGIN_WALL = "login-wall", "a request to log in answered in the page's place"
    PROXY = "proxy", "the proxy cannot be reached, or does not let us in"


#: The site answers, but does not want this crawler just now.
TURNED_AWAY = frozenset({Fault.RATE_LIMITED, Fault.FORBIDDEN, Fault.REFUSED, Fault.CHALLENGE})
REFUSALS = TURNED_AWAY | {Fault.LOGIN_WALL}


def meaning_of(name: str) -> str:
    """Empty for a cause that a later release, or another program, has stored."""
    return next((fault.meaning for fault in Fault if fault == name), "")
