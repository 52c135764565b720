"""A run's figures by the latest judgments, and whether the crawl has reached its topic."""

from collections import Counter

from scenthound.amounts import counted
from scenthound.analysis.running import DEEPEST
from scenthound.frontier.contract import Status
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.judged import count_by_depth, count_corpus

#: A crawl has missed its topic if no more than one page in a hundred is on it, and no more than this many.
STRAYS = 5


def judged_counters(catalogue: Catalogue, status: Status) -> dict[str, float]:
    """The frontier's counters for its run, with the relevant pages counted by their latest judgments.

    Pages in folders that the catalogue does not read count as they were rated when they were fetched.
    """
    run, counters, stored = status.progress.run, status.counters, status.outcomes.get(Outcome.STORED, 0)
    pages, at_fetch, now = Counter[str](), Counter[str](), Counter[str]()
    for row in count_by_depth(catalogue, run, catalogue.manifest.options.min_relevance):
        now[""] += row.promoted
        for prefix in ("",) if row.depth is None else ("", f"depth:{min(row.depth, DEEPEST)}:"):
            pages[prefix] += row.pages
            at_fetch[prefix] += row.relevant_at_fetch
            now[prefix] += row.relevant
    judged = dict(counters)
    for prefix, here in pages.items():
        elsewhere = max(0, (counters.get(prefix + "pages", 0) if prefix else stored) - here)
        relevant_elsewhere = min(elsewhere, max(0, counters.get(prefix + "relevant", 0) - at_fetch[prefix]))
        judged[prefix + "relevant"] = float(now[prefix] + relevant_elsewhere)
        if prefix:
            judged[prefix + "pages"] = float(here + elsewhere)
    return judged


def relevant_elsewhere(catalogue: Catalogue, status: Status) -> int:
    """The run's relevant pages in folders that the catalogue does not read, as rated at fetching."""
    if catalogue.manifest.backend == "sqlite":  # which has one folder
        return 0
    rows = count_by_depth(catalogue, status.progress.run, catalogue.manifest.options.min_relevance)
    pages = status.outcomes.get(Outcome.STORED, 0) - sum(row.pages for row in rows)
    relevant = status.counters.get("relevant", 0) - sum(row.relevant_at_fetch for row in rows)
    return max(0, min(pages, int(relevant)))


def missed_topic(catalogue: Catalogue, min_pages: int = 1) -> str:
    """What to tell the user if next to none of at least so many pages is on the topic; else nothing."""
    options = catalogue.manifest.options
    if not options.has_topic or options.contexts_only:
        return ""
    pages, corpus, examples = count_corpus(catalogue)
    pages, found = pages - examples, corpus - examples
    if pages < min_pages or found > min(STRAYS, pages // 100):
        return ""
    share = f"only {found} {'is' if found == 1 else 'are'}" if found else "none is"
    besides = " besides the examples" if examples else ""
    return (
        f"The crawl has not reached its topic: of {counted(pages, 'page')}{besides}, {share} on it. "
        "Try start URLs nearer to it, a larger --max-pages, --example pages, "
        "or the words that the site uses: `scenthound judge` takes another --topic and fetches nothing."
    )
