"""The similarity-decay analysis of a stored crawl."""

import math
import shlex
from collections.abc import Sequence

from scenthound.amounts import counted
from scenthound.analysis.distances import PAPER_LIMITS, Limits
from scenthound.analysis.levels import load_unreachable
from scenthound.analysis.measuring import measure
from scenthound.analysis.pages import Pages
from scenthound.analysis.reach import Beyond, narrowed
from scenthound.analysis.relevant_sets import Judged, Labelled
from scenthound.analysis.results import Analysis
from scenthound.analysis.verdicts import suggest_depth, verdicts
from scenthound.errors import UsageError
from scenthound.inputs.labels import read_labels
from scenthound.inputs.seeds import read_seeds
from scenthound.options import Options
from scenthound.store.catalogue import Catalogue
from scenthound.store.judged import seed_keys
from scenthound.web.urls import locate_page

#: With more sources than this, the suggested command names a file.
_SOURCES_SPELLED_OUT = 10
#: The most URLs that are measured in a focused crawl, unless the user names the sources or the depth.
MAX_REACH = 10_000


def analyze(
    catalogue: Catalogue,
    sources: str | None = None,
    labels: str | None = None,
    max_depth: int | None = None,
) -> Analysis:
    """Measure similarity decay in a stored crawl.

    `sources` and `labels` are files. Without them the seeds and the topic's judgments are used.
    """
    options = catalogue.manifest.options
    urls, warnings = read_seeds(sources) if sources else (_seeds(catalogue), [])
    labelled = read_labels(labels) if labels else None
    given = [locate_page(url).key for url in urls]
    if not sources:  # and those that were added while the crawl ran
        given = list(dict.fromkeys([*given, *seed_keys(catalogue)]))
    limits = _limits(options, max_depth)
    most = MAX_REACH if _is_focused(options) and not (sources or max_depth) else math.inf
    keys, depth, near = narrowed(catalogue, given, limits.depth, most)
    if (len(keys), depth) != (len(given), limits.depth):
        warnings.append(
            f"To stay within {MAX_REACH:,} pages, this measures {len(keys):,} of "
            f"{counted(len(given), 'source')} to depth {depth}. --max-depth {limits.depth} measures all."
        )
    beyond = Beyond(options.min_relevance)
    pages = Pages(beyond.sift(catalogue.records(), near, labelled or ()))
    if sources and not any(pages.graph.resolve(key) in pages.with_text for key in keys):
        raise UsageError(f"{sources} names no page that this crawl has stored (its first URL is {urls[0]})")
    if labelled is not None and pages.with_text and not any(key in pages.graph for key in labelled):
        raise UsageError(f"{labels} labels no URL that this crawl has fetched")

    unreachable = {key for folder in catalogue.folders for key in load_unreachable(folder)}
    unreachable = {key for key in unreachable if not catalogue.knows(key)}
    for key in unreachable:
        pages.graph.add(key)
    if unreachable:
        warnings.append(f"Left out {counted(len(unreachable), 'URL')} on hosts that were blocked.")

    relevant_sets = (
        Judged(pages, options.min_relevance, beyond) if labelled is None else Labelled(pages, labelled)
    )
    analysis = measure(pages, keys, limits._replace(depth=depth), relevant_sets)
    analysis.notes[:0] = warnings
    if not sources:
        analysis.unfetched += len({key for key in map(pages.graph.resolve, keys) if key not in pages.graph})
    if not analysis.points:
        return analysis
    if flaw := _flaw(options, analysis):
        analysis.advice = f"No verdicts: {flaw}."
        analysis.study_command = _study_command(catalogue, sources, urls, analysis.max_depth)
    else:
        analysis.verdicts = verdicts(analysis)
        analysis.suggested_depth, analysis.advice = suggest_depth(analysis)
    return analysis


def _seeds(catalogue: Catalogue) -> list[str]:
    return list(dict.fromkeys(seed for folder in catalogue.folders for seed in folder.manifest().seeds))


def _limits(options: Options, max_depth: int | None) -> Limits:
    limits = PAPER_LIMITS if options.study else Limits()
    if max_depth is None and options.max_depth:
        max_depth = options.max_depth if options.study else min(options.max_depth, limits.depth)
    if options.study and max_depth and max_depth < (options.max_depth or limits.depth):
        limits = limits._replace(last_level=None)  # only the crawl's own last level was capped
    return limits._replace(depth=max_depth or limits.depth)


def _is_focused(options: Options) -> bool:
    return not options.study and options.order != "bfs"


def _flaw(options: Options, analysis: Analysis) -> str:
    """Why the crawl cannot test a conjecture, if it cannot."""
    if _is_focused(options):
        return (
            f"this crawl was ordered by {options.order}, not breadth-first. A focused crawl selects for the "
            "very similarity that is measured, so the figures describe this crawl and not the web"
        )
    if analysis.unfetched:
        return (
            f"this crawl was cut off before it had fetched every URL within depth {analysis.max_depth} "
            f"({analysis.unfetched:,} missing), so its sets of pages and their distances are not exact"
        )
    return ""


def _study_command(catalogue: Catalogue, sources: str | None, urls: Sequence[str], depth: int) -> str:
    words = ["scenthound", "crawl", "--study"]
    if sources or not 0 < len(urls) <= _SOURCES_SPELLED_OUT:
        words += ["--seeds", sources or "SEEDS_FILE"]
    else:
        words += urls
    if depth != PAPER_LIMITS.depth:
        words += ["--max-depth", str(depth)]
    if topic := catalogue.manifest.options.topic:
        words += ["--topic", topic]
    return shlex.join([*words, "--out", f"{catalogue.folders[0].path.resolve().name}-study"])
