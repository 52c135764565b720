"""Write the made-up site that the tutorial crawls:  python3 examples/practice_site.py FOLDER

It is a village club's site, with pages on four hobbies. Some of the recipes speak of honey and bees, so that
a topic of a few words takes them for pages on beekeeping.
"""

import random
import sys
from pathlib import Path

#: Each section's pages, and the words that they use.
SECTIONS = {
    "bees": (
        "hives swarms queens drones brood smokers frames nectar mites winter-feeding wax extracting",
        "bees, honey bees, hive, colony, queen, swarm, comb, brood, nectar, apiary, honey",
    ),
    "baking": (
        "sourdough scones pastry rye-bread crumble pancakes "
        "honey-cake honey-buns honey-biscuits honey-bread honey-tart honey-muffins",
        "dough, yeast, flour, oven, crust, loaf, butter, sugar, tin, recipe",
    ),
    "sailing": (
        "knots tides anchors rigging charts keels dinghies regattas moorings reefing capsizing buoys",
        "boat, sail, mast, keel, harbour, tide, anchor, hull, rudder, wind",
    ),
    "chess": (
        "openings gambits endgames castling forks pins clocks puzzles notation blitz draws sacrifices",
        "king, pawn, bishop, knight, rook, queen, gambit, board, check, square",
    ),
}
SENTENCES = (
    "Look at the {} before you touch the {}.",
    "Beginners worry about the {} and forget the {}.",
    "Last spring we learned how the {} changes the {}.",
    "Nobody in the club agrees about the {} or the {}.",
    "Keep notes on the {}, and ask a friend about the {}.",
    "Our Saturday meeting began with the {} and ended with the {}.",
)


def title_of(path):
    return Path(path).stem.replace("-", " ").capitalize()


def html(title, paragraphs, links):
    text = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)
    items = "".join(f'<li><a href="/{path}">{title_of(path)}</a></li>\n' for path in links)
    head = f'<!doctype html><html lang="en"><title>{title}</title>\n'
    return f"{head}<h1>{title}</h1>\n{text}<ul>\n{items}</ul>\n"


def pages():
    """Each page's path and HTML."""
    chance = random.Random(1)
    paths = {name: [f"{name}/{page}.html" for page in names.split()] for name, (names, _) in SECTIONS.items()}
    everything = [path for section in paths.values() for path in section]
    yield "index.html", html("The village club", ["Notes by our members."], [s[0] for s in paths.values()])
    for name, section in paths.items():
        for place, path in enumerate(section):
            words = SECTIONS[name][1].split(", ") + ["honey", "honey bees", "bees"] * ("honey" in path)
            sentences = [chance.choice(SENTENCES).format(*chance.sample(words, 2)) for _ in range(12)]
            paragraphs = [" ".join(sentences[start : start + 4]) for start in (0, 4, 8)]
            links = [*(section * 2)[place + 1 : place + 4], chance.choice(everything)]
            if name == "bees":
                links.append(paths["baking"][-1 - place % 6])
            yield path, html(title_of(path), paragraphs, links)


if __name__ == "__main__":
    for path, content in pages():
        file = Path(sys.argv[1], path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
