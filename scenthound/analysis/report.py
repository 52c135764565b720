"""A crawl's report: one HTML file that needs nothing else, and its plots as files of their own."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from scenthound import __version__
from scenthound.amounts import counted
from scenthound.analysis import plots, wording
from scenthound.analysis.changes import run_changes
from scenthound.analysis.overview import Overview, moment
from scenthound.analysis.results import Analysis
from scenthound.analysis.summary import Summary, summarise
from scenthound.signals.stored_evidence import rank_sites
from scenthound.store.catalogue import Catalogue
from scenthound.store.term_counts import exact_frequencies
from scenthound.text.terms import surface_words
from scenthound.text.tfidf import unit

TOP_SITES = 15
TOP_TERMS = 30
#: The terms are those of this many of the most relevant pages.
PAGES_FOR_TERMS = 100

PLOTS = {
    "harvest": "Relevant pages found against pages requested",
    "depths": "Share of relevant pages and similarity to the source, by depth",
    "similarity": "Similarity against link distance",
    "domains": "Similarity against link distance, by top-level domain",
    "parameters": "Fitted parameters by top-level domain",
    "lambda": "Likelihood factor against link distance",
}


class Report(NamedTuple):
    """A report's HTML, and its plots."""

    html: str
    figures: dict[str, Figure]  # by the names in `PLOTS`


def build_report(catalogue: Catalogue, analysis: Analysis, overview: Overview) -> Report:
    summary = summarise(catalogue, PAGES_FOR_TERMS)
    drawn = (
        plots.harvest_plot(summary.harvest),
        plots.depth_plot(summary.depths),
        plots.decay_plot(analysis),
        plots.domains_plot(analysis),
        plots.parameters_plot(analysis),
        plots.likelihood_plot(analysis),
    )
    figures = {name: figure for name, figure in zip(PLOTS, drawn, strict=True) if figure}
    sites = rank_sites(catalogue)
    html = _template().render(
        version=__version__,
        name=catalogue.folders[0].path.resolve().name,
        options=catalogue.manifest.options,
        seeds=catalogue.manifest.seeds,
        runs=catalogue.runs(),
        summary=summary,
        overview=overview,
        changes=run_changes(catalogue, overview),
        queued=overview.progress.queued if overview.progress else 0,
        blocked=overview.blocked,
        sites=sites[:TOP_SITES],
        site_count=len(sites),
        terms=top_terms(catalogue, summary),
        analysis=analysis,
        wording=wording,
        plots={name: Markup(plots.inline_svg(figure, PLOTS[name])) for name, figure in figures.items()},
    )
    return Report(html, figures)


def top_terms(catalogue: Catalogue, summary: Summary) -> list[tuple[str, float]]:
    """The heaviest terms of the best pages, each in its usual spelling and as a share of the heaviest."""
    threshold = catalogue.manifest.options.min_relevance
    best = [page for page in summary.top_pages if page.relevance >= threshold] or summary.top_pages
    frequencies = exact_frequencies(catalogue)
    totals: defaultdict[str, float] = defaultdict(float)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for page in filter(None, (catalogue.page(page.key) for page in best)):
        for term, weight in unit({term: n * frequencies.idf(term) for term, n in page.terms.items()}).items():
            totals[term] += weight
        for term, word in surface_words(f"{page.title}\n{page.text}", page.language).items():
            spellings[term][word] += 1
    top = sorted(totals, key=lambda term: (-totals[term], term))[:TOP_TERMS]
    return [(_commonest(spellings[term], term), totals[term] / totals[top[0]]) for term in top]


def _commonest(counts: Mapping[str, int], default: str) -> str:
    return max(counts, key=counts.__getitem__, default=default)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files(__package__) / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "counted": counted,
        "moment": moment,
    }
    return environment.get_template("report.html")
