"""How well a keyword's contexts agree with the encyclopedia's categories.

python -m benchmarks.meanings REPLAY

Purity is the share of grouped pages that are in their group's commonest category, taken to two levels.
Agreement is the correlation, over all pairs of grouped pages, between sharing a group and sharing a category;
chance gives 0. The gensim column is TF-IDF, LsiModel and k-means on the same pages, told the number of
groups. A category says what a page is about, not what it means by one word, so perfect groups would not score
1.

The method's values were chosen on 17 other words, except those for names and for grouping the rest, which
were tried on these too. The pages are whole documents: groups of TOCs alone are smaller, and split a meaning
more often.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from urllib.parse import unquote, urlsplit

import numpy as np
from gensim import corpora, matutils, models
from scipy.cluster.vq import kmeans2

from benchmarks import articles
from benchmarks.tables import print_table
from scenthound.contexts.matcher import OTHER_USES, Matcher
from scenthound.store.catalogue import Catalogue
from scenthound.store.search_index import update_index

#: The grouping's values were chosen on other words than these.
WORDS = ["mercury", "cell", "ring", "bank", "spider", "crane", "bond", "current"]


def categories(labels):
    """Two levels, as in Science.Physics."""
    return {".".join(label.split(".")[:2]) for label in labels}


def agreement(groups, labels):
    """Over all pairs of pages, the correlation of sharing a group with sharing a category. Chance is 0."""
    group = np.array([number for number, keys in enumerate(groups) for _ in keys])
    sets = [labels[key] for keys in groups for key in keys]
    pairs = np.triu_indices(len(sets), 1)
    alike = np.array([[bool(a & b) for b in sets] for a in sets])[pairs]
    together = (group[:, None] == group)[pairs]
    return float(np.corrcoef(alike, together)[0, 1]) if 0 < together.sum() < len(together) else 0.0


def purity(groups, labels):
    """The share of pages that are in their group's commonest category."""
    best = [
        max(Counter(label for key in keys for label in labels[key]).values(), default=0) for keys in groups
    ]
    return sum(best) / sum(map(len, groups))


def gensim_groups(records, count):
    """The usual way: TF-IDF, LsiModel and k-means, told how many groups there are. Five seeds."""
    dictionary = corpora.Dictionary([list(record.terms) for record in records])
    counts = [[(dictionary.token2id[term], n) for term, n in record.terms.items()] for record in records]
    weighted = list(models.TfidfModel(counts)[counts])
    lsi = models.LsiModel(weighted, num_topics=min(50, len(records)), id2word=dictionary, random_seed=0)
    vectors = matutils.corpus2dense(lsi[weighted], lsi.num_topics).T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for seed in range(5):
        _, found = kmeans2(vectors, count, minit="++", seed=seed)
        yield [[r.key for r, label in zip(records, found, strict=True) if label == n] for n in set(found)]


def measure(matcher, word, by_path):
    contexts = matcher.contexts(word).contexts
    named = [context for context in contexts if context.name != OTHER_USES]
    groups = [context.keys for context in named]
    records = matcher.records(key for keys in groups for key in keys)
    labels = {record.key: by_path[unquote(urlsplit(record.url).path)] for record in records}
    usual = mean(agreement(found, labels) for found in gensim_groups(records, len(groups)))
    pages = sum(len(context.keys) for context in contexts)
    figures = [len(records) / pages, purity([list(labels)], labels), purity(groups, labels)]
    return pages, named, [*figures, agreement(groups, labels), usual]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay")
    parser.add_argument("words", nargs="*", default=WORDS)
    arguments = parser.parse_args()
    pages = articles.load(arguments.replay)
    by_path = {unquote(page.path): categories(page.labels) for page in pages}
    with tempfile.TemporaryDirectory() as scratch:
        path = articles.store(pages, Path(scratch) / "crawl")
        with Catalogue([path]) as catalogue:
            update_index(catalogue)
            matcher = Matcher(catalogue)
            results = {word: measure(matcher, word, by_path) for word in arguments.words}
    rows = [
        [word, size, len(named), *(f"{x:.2f}" for x in figures), "; ".join(c.name for c in named[:3])]
        for word, (size, named, figures) in results.items()
    ]
    means = np.mean([figures for _, _, figures in results.values()], axis=0)
    header = ["Keyword", "Pages", "Groups", "In a group", "Purity as one group", "Purity", "Agreement"]
    header += ["Agreement, gensim LSI", "The largest groups"]
    print_table(header, [*rows, ["Mean", "", "", *(f"{x:.2f}" for x in means), ""]])


if __name__ == "__main__":
    main()
