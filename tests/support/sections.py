"""Made-up sections of a site, as read pages, for the judge."""

import random

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.text.terms import count_page
from scenthound.web.urls import link_to
from tests.support.webs import prose

#: Each section's name, and the words that its pages share.
SECTIONS = {
    "bees": "hive honey pollen nectar queen swarm comb wax drone larva",
    "cars": "engine wheel brake clutch piston tyre fuel gear axle motor",
    "ships": "hull sail mast deck anchor keel rudder cargo harbour crew",
    "music": "chord melody rhythm tempo scale piano violin choir tune song",
}
COMMON = prose("common", 300).split()


def page(path, title, text, links=(), language="en"):
    own = link_to(f"http://site.test{path}")
    record = Record(own.url, own.key, own.host, Outcome.STORED, "", 0.0, title=title, text=text)
    record.language, record.links = language, [link_to(f"http://site.test{to}") for to in links]
    for place, link in enumerate(record.links):
        link.at = place
    count_page(record)
    return record


def section(name, pages, named=None):
    """A hub and its pages, of which two in three use the section's name."""
    chance, named = random.Random(name), named or name
    paths = [f"/{prose(name, 1)}/{prose((name, number).__repr__(), 1)}" for number in range(pages)]
    found = [page(f"/{prose(name, 1)}/", named, f"{named} {SECTIONS[name]} " * 3, paths)]
    for number, path in enumerate(paths):
        words = chance.choices(SECTIONS[name].split(), k=40) + chance.choices(COMMON, k=200)
        words += [named] * (8 if number % 3 else 0)
        chance.shuffle(words)
        title = f"{words[0]} {named}" if number % 3 == 1 else words[0]
        found.append(page(path, title, " ".join(words), [f"/{prose(name, 1)}/", *chance.sample(paths, 2)]))
    return found


def keys(pages):
    return {record.key for record in pages}
