"""Helpers for tests that run a whole crawl against misbehaving loopback sites."""

from itertools import pairwise

from scenthound.store.folder import Folder
from scenthound.store.segments import read_records
from tests.support.servers import Reply, html


def page(name, *links):
    """A page that is no copy of one with another name."""
    words = " ".join(f"{name}{letter} {letter}{name}" for letter in "abcdefgh")
    return html(name, words, links)


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **headers})


def robots(rules):
    return Reply(rules, headers={"Content-Type": "text/plain"})


def in_turn(*replies):
    """Answers with each reply once, and then always with the last."""
    waiting = list(replies)
    return lambda handler: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def records(folder):
    """Each URL's latest record."""
    found = sorted(read_records(Folder(folder)), key=lambda record: record.fetched_at)
    return {record.url: record for record in found}


def gaps(site):
    """Seconds between one request and the next, as the server saw them."""
    return [later.at - earlier.at for earlier, later in pairwise(site.hits)]
