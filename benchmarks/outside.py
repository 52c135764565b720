"""Check our parsers against public test data: `python -m benchmarks.outside FOLDER`.

The folder holds wpt-url, google-robots, cc-robots, html5lib-encoding, cc-sitemaps and logs-*, each with
its source and licence. The files name real hosts; they are parsed, and nothing is fetched.

URLs are compared without fragment and credentials, which are never part of a requested URL. Three of Google's
standard cases are missed because they predate RFC 9309, by which `ツ` equals `%E3%83%84` and `%62%61%7A`
equals `baz`. So are two of its own: that allowing /dir/index.html also allows /dir/, and a crawler name with
a space in it. The other robots.txt files come without answers, so only their first plain rule and their
sitemaps are checked.
"""

import argparse
import gzip
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import webencodings

from scenthound.signals.logs.formats import Reader
from scenthound.web.charsets import decode
from scenthound.web.robots import Rules
from scenthound.web.sitemaps import read_listing
from scenthound.web.urls import resolve


@dataclass
class Score:
    name: str
    cases: int = 0
    misses: list[str] = field(default_factory=list)

    def check(self, right, case):
        self.cases += 1
        if not right:
            self.misses.append(case)


def data_files(*folders):
    files = (path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path.name not in ("LICENSE.txt", "SOURCE.txt")]


def urls(folder):
    valid, invalid = Score("Valid http(s) URLs"), Score("Invalid URLs and other schemes, refused")
    for case in json.loads((folder / "wpt-url/urltestdata.json").read_text("utf-8")):
        if isinstance(case, str):
            continue
        address = resolve(case["input"], case["base"] or "about:blank")
        said = f"{case['input']!r} on {case['base']!r} gave {address and address.url!r}"
        if case.get("protocol") in ("http:", "https:"):
            # What is requested has neither a fragment nor a user name.
            wanted = re.sub(r"^(https?://)[^/]*@", r"\1", case["href"].partition("#")[0])
            valid.check(address and (address.url, address.host) == (wanted, case["host"]), said)
        else:
            invalid.check(address is None, said)
    return [valid, invalid]


def robots(folder):
    scores = {"STANDARD": Score("robots.txt, standard"), "GOOGLE_SPECIFIC": Score("robots.txt, Google's own")}
    for case in json.loads((folder / "google-robots/cases.json").read_text("utf-8")):
        rules = Rules(case["robotstxt_latin1"].encode("latin-1"), case["agent"])
        allowed = rules.allows(case["url"] or "http://example.com/")
        said = f"{case['file']}: {case['url']} for {case['agent']!r} is {'allowed' if allowed else 'refused'}"
        scores[case["type"]].check(allowed == case["allowed"], said)
    return list(scores.values())


def charsets(folder):
    score = Score("Charsets")
    cases = [
        (f"{path.name}, case {number}", document, label.decode())
        for path in sorted((folder / "html5lib-encoding").glob("*.dat"))
        for number, (document, label) in enumerate(
            re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", path.read_bytes(), re.DOTALL), 1
        )
    ]
    cases.append(("test_big5.txt", (folder / "html5lib-encoding/chardet/test_big5.txt").read_bytes(), "big5"))
    for name, document, label in cases:
        encoding = decode(document, "text/html")[1]
        score.check(encoding == webencodings.lookup(label).name, f"{name}: {encoding}, not {label}")
    return [score]


def sitemaps(folder):
    score = Score("Sitemaps and feeds, with every entry read")
    for path in data_files(folder / "cc-sitemaps"):
        body = path.read_bytes()
        listing = read_listing(body, "http://www.example.com/sitemap.xml")
        read = len(listing.pages) + len(listing.sitemaps)
        listed = count_entries(gzip.decompress(body) if path.suffix == ".gz" else body)
        score.check(read == listed > 0, f"{path.name}: {read} of {listed}")
    return [score]


def count_entries(body):
    """By other means than the product's."""
    from lxml import etree

    if b"<" not in body:
        return body.count(b"://")
    root = etree.fromstring(body.strip(), etree.XMLParser(recover=True, resolve_entities=False))
    return sum(1 for _ in root.iter("{*}url", "{*}sitemap", "{*}item", "{*}entry"))


def logs(folder):
    score = Score("Access logs, with every line read")
    for path in data_files(*sorted(folder.glob("logs-*"))):
        reader = Reader()
        lines = [line for line in path.read_text("utf-8").splitlines() if line.strip()]
        unread = []
        for line in lines:
            if line.startswith("#"):
                reader.directive(line)
            elif reader.hit(line) is None:
                unread.append(line)
        score.check(not unread, f"{path.name}: {len(unread)} of {len(lines)} lines, such as {unread[:1]}")
    return [score]


def other_robots(folder):
    """These files come without answers, so each is only held to its own plainest rule."""
    score = Score("robots.txt, other files")
    for path in data_files(folder / "cc-robots"):
        body = path.read_bytes()
        text = decode(body, "text/plain")[0]
        first = re.search(r"(?im)^user-?agent ?:? *([\w*-]+).*\s+dis+al+ow ?:? *(/[\w/.-]*)\s", text)
        rules = Rules(body, first[1].replace("*", "anyone") if first else "anyone")
        refuses = first is None or not rules.allows(f"http://example.com{first[2]}")
        listed = set(re.findall(r"(?im)^sitemap ?: *(\S+)", text))
        score.check(refuses and set(rules.sitemaps) == listed, path.name)
    return [score]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    scores = [
        score for check in (urls, robots, other_robots, charsets, sitemaps, logs) for score in check(folder)
    ]
    print("| Cases | Right | Of |\n|---|---|---|")
    for score in scores:
        print(f"| {score.name} | {score.cases - len(score.misses)} | {score.cases} |")
    for score in scores:
        if score.misses:
            print(f"\nMissed: {score.name}", *score.misses, sep="\n- ")


if __name__ == "__main__":
    main()
