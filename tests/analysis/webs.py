"""Records of made-up webs."""

import random
from collections import Counter

from scenthound.analysis.distances import Limits
from scenthound.analysis.measuring import measure
from scenthound.analysis.pages import Pages
from scenthound.analysis.relevant_sets import Labelled
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.folder import Folder, Manifest
from scenthound.store.segments import SegmentWriter
from scenthound.web.urls import link_to


def url(name):
    """`a` is a page of one site, and `edu/a` a page of a site in that domain."""
    domain, _, path = name.rpartition("/")
    return f"http://site.{domain or 'test'}/{path}"


def key(name):
    return link_to(url(name)).key


def record(name, text="", links="", outcome=Outcome.STORED, **fields):
    own = link_to(url(name))
    fields = {
        "run": "1",
        "fetched_at": 1.8e9,
        "status": 200,
        "title": name,
        "text": text,
        "source": 1,
    } | fields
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


def save(path, records, seeds, worker="worker", **settings):
    """A crawl's folder with these records."""
    folder = Folder(path)
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.save_manifest(Manifest("id", 0.0, seeds=[url(name) for name in seeds.split()], settings=settings))
    writer = SegmentWriter(folder, worker, "Test/1")
    for page in records:
        writer.append(page)
    writer.close()
    return folder.path


def three_domains(path):
    """A complete breadth-first crawl whose .com pages link farther afield than the others."""
    records = ring("edu", 150, 8) + ring("org", 150, 14) + ring("com", 150, 40)
    for place, page in enumerate(records):
        page.relevance, page.depth, page.source_similarity = 0.9 * (place % 150 < 30), place % 3, 0.3
    seeds = " ".join(f"{domain}/{n}" for domain in ("edu", "org", "com") for n in range(0, 150, 10))
    folder = save(path, records, seeds, order="bfs", topic="rings")
    labels = "".join(f"{page.url},{place // 10}\n" for place, page in enumerate(records))
    (folder / "labels.csv").write_text("url,label\n" + labels)
    return folder
