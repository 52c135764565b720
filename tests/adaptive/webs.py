"""Made-up webs with subjects, and a driver that takes pages through the ordering and its ranker."""

import random

from scenthound.options import Options
from scenthound.orderings.adaptive import Adaptive
from scenthound.orderings.protocol import Rating, Setting
from scenthound.relevance.topic import Description, Sample, Topic
from scenthound.text.terms import count_terms
from scenthound.text.tfidf import Frequencies
from tests.orderings.graphs import NOW, link, page

WORDS = {
    "owls": "owl owl talon feather beak nocturnal plumage nest prey roost wingspan hoot",
    "cars": "engine piston gearbox chassis tyre petrol brake clutch sedan exhaust",
    "bread": "flour yeast oven dough crust loaf knead baker rye sourdough",
    "ships": "hull mast keel harbour sail cargo anchor rudder deck voyage",
    "law": "court judge statute verdict appeal jury lawyer contract tort witness",
}
COMMON = "history century country people region river market village music winter colour paper"


def prose(subject, rng, length=120):
    return " ".join(rng.choices(f"{WORDS[subject]} {COMMON}".split(), k=length))


def sample(text):
    return Sample("", text, count_terms(text, "en"))


def subject_web(each=40, seed=1):
    """Pages link to three of their own subject and four of any. Neither URLs nor anchors say which."""
    rng = random.Random(seed)
    names = [f"s{number % 7}/{number}" for number in rng.sample(range(10_000, 99_999), each * len(WORDS))]
    subjects = {name: list(WORDS)[place // each] for place, name in enumerate(names)}
    pages = []
    for name, subject in subjects.items():
        kin = [other for other in names if subjects[other] == subject]
        links = dict.fromkeys(rng.sample(kin, 4) + rng.sample(names, 3))
        pages.append(page(name, [to for to in links if to != name], prose(subject, rng)))
    return pages, {record.key: subject for record, subject in zip(pages, subjects.values(), strict=True)}


class Driver:
    def __init__(self, description=None, popularity=None, **options):
        self.topic = Topic(description or Description("owls"), Frequencies())
        options = Options(**{"max_pages": 50, **options})
        self.ordering = Adaptive(Setting(options, self.topic, NOW, popularity or {}))
        self.ranker = self.ordering.ranker()
        self.scores = {}

    def fetch(self, *records):
        for record in records:
            self.topic.frequencies.add(record.terms)
            if self.ordering.prepares:
                self.ordering.prepare([record])
            record.relevance = self.ordering.judge(record)
            ratings = self.ordering.rate_links(record, record.links, Rating(0.0))
            for to, rating in zip(record.links, ratings, strict=True):
                self.scores.setdefault(to.key, rating.score)
            self.tell(self.ordering.note(record, record.links))
        return self

    def tell(self, note):
        if note is not None:
            self.ranker.observe(note)
        self.scores.update({key: score for key, _, score in self.ranker.rescore().scores})
        if (model := self.ranker.model()) is not None:
            self.ordering.adopt(model)

    def fetch_subjects(self, each=6):
        rng = random.Random(3)
        return self.fetch(*(page(f"{s}-{n}", text=prose(s, rng)) for n in range(each) for s in WORDS))

    def fill_queue(self):
        """In a queue of a few URLs, any may be the only way on, and that outweighs all other evidence."""
        return self.fetch(
            *(page(f"list-{s}", [f"{s}{n}" for n in range(100)], WORDS[s]) for s in ("law", "ships"))
        )

    def evidence(self, name):
        return {line.name: line.value for line in self.ranker.explain(link(name))}

    def score(self, name):
        """As it would be after a fit now."""
        lines = self.evidence(name)
        return lines["popularity"] + lines["freshness"] + lines["similarity"]

    def judge(self, text):
        record = page("judged", text=text)
        if self.ordering.prepares:
            self.ordering.prepare([record])
        return self.ordering.judge(record)
