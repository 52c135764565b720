"""Records of made-up webs."""

import random
from collections import Counter

from scenthound.analysis.distances import Limits
from scenthound.analysis.measuring import measure
from scenthound.analysis.pages import Pages
from scenthound.analysis.relevant_sets import Labelled
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.web.urls import link_to


def url(name):
    """`a` is a page of one site, and `edu/a` a page of a site in that domain."""
    domain, _, path = name.rpartition("/")
    return f"http://site.{domain or 'test'}/{path}"


def key(name):
    return link_to(url(name)).key


def record(name, text="", links="", outcome=Outcome.STORED, **fields):
    own = link_to(url(name))
    fields = {"run": "1", "fetched_at": 1.8e9, "status": 200, "title": name, "text": text} | fields
    targets = [link_to(url(target)) for target in links.split()]
    return Record(own.url, own.key, own.host, outcome, terms=Counter(text.split()), links=targets, **fields)


def measured(records, sources, limits=Limits(), labels=None):  # noqa: B008
    pages = Pages(records)
    relevant = labels and Labelled(pages, {key(name): set(names.split()) for name, names in labels.items()})
    return measure(pages, [key(name) for name in sources.split()], limits, relevant)


def ring(domain, size, reach, seed=0):
    """Pages on a ring, each with the words of its stretch, and with links up to `reach` places away."""
    rng = random.Random(seed)
    records = []
    for place in range(size):
        words = [f"{domain}{round(rng.gauss(place, 8)) % size}" for _ in range(60)] + ["common"]
        targets = {(place + rng.randint(-reach, reach)) % size for _ in range(7)} - {place}
        links = " ".join(f"{domain}/{target}" for target in rng.sample(sorted(targets), len(targets)))
        records.append(record(f"{domain}/{place}", " ".join(words), links))
    return records
