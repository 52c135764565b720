"""A judged crawl whose topic's word has two meanings, of which the user wants one."""

import random

from scenthound.judging.judge_crawl import Occasion, judge_crawl
from scenthound.store.folder import Folder
from tests.judging.building import night
from tests.support.sections import COMMON, SECTIONS, page

#: Each section's words. The user wants the cats.
WORDS = {
    "cats": "jaguar prey jungle paw fur cub hunt spots feline roar",
    "cars": f"jaguar {SECTIONS['cars']}",
    "ships": SECTIONS["ships"],
}


def text_of(name, number):
    chance = random.Random(f"{name}{number}")
    words = chance.choices(WORDS[name].split(), k=60) + chance.choices(COMMON, k=80)
    chance.shuffle(words)
    return " ".join(words)


def url(name, number):
    return f"http://site.test/{name}/{number}"


def pages(count=10):
    found = []
    for name in WORDS:
        for number in range(count):
            links = [f"/{name}/{(number + step) % count}" for step in (1, 3)]
            found.append(page(f"/{name}/{number}", f"{name} {number}", text_of(name, number), links))
            found[-1].status, found[-1].content_hash = 200, f"{name}{number}"
    return found


def jaguars(path, count=10):
    night(path, 0, *pages(count), topic="jaguar", judged=False)
    judge_crawl([Folder(path)], Occasion("n0"))
    return path


def sections(found):
    """How many of these pages or questions each section has."""
    names = [one.url.split("/")[-2] for one in found]
    return {name: names.count(name) for name in WORDS if name in names}
