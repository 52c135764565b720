"""The live view: how the crawl is doing, and pausing it."""

import asyncio
from typing import Any

from scenthound.analysis.overview import Overview
from scenthound.contexts.subcrawls import later_crawls
from scenthound.frontier.contract import State
from scenthound.ui.figures import Figures
from scenthound.ui.starting import failure_of, next_step
from scenthound.ui.visit import Page, Visit

_MAX_SITES = 15


async def live(visit: Visit) -> Page:
    """Progress, the harvest curve, the decay plot, sites, workers, failures and nightly changes."""
    folder = visit.crawl.folder
    options = folder.manifest().options
    patience = 1.0 if visit.wants_json else 0.1  # the page comes back for what it lacks
    overview, figures = await asyncio.gather(visit.crawl.overview(), visit.crawl.figures(patience))
    step = next_step(visit, overview)
    data = {
        "topic": overview.topic,
        "order": options.order,
        "contexts_only": options.contexts_only,
        "state": overview.state,
        "ending": overview.ending,
        **({"trouble": overview.trouble} if overview.trouble else {}),
        "progress": overview.progress,
        "workers": overview.workers,
        "blocked": overview.blocked,
        "waiting": overview.waiting,
        "figures": _figures(overview, figures),
        "crawls": [path.name for path in later_crawls(folder)],
    }
    extras = {
        "overview": overview,
        "version": figures and figures.version,
        "step": step,
        "failure": failure_of(visit, overview),
    }
    return Page("live.html", data, extras)


def pause(visit: Visit) -> str:
    """Make the workers wait."""
    visit.crawl.agent.set_state(State.PAUSED)
    return visit.onward("live")


def resume(visit: Visit) -> str:
    """Let a paused crawl go on."""
    visit.crawl.agent.set_state(State.RUNNING)
    return visit.url("live")


def _figures(overview: Overview, figures: Figures | None) -> dict[str, Any]:
    """The plots' data and the sites are empty until every stored page has been read once."""
    sites = [
        site._asdict() | {"factors": site.factors._asdict(), "shares": site.shares._asdict()}
        for site in (figures.sites[:_MAX_SITES] if figures else ())
    ]
    return {
        "pages": overview.pages,
        "relevant": overview.relevant,
        "corpus": overview.corpus,
        "hosts": overview.hosts,
        "bytes": overview.bytes,
        "harvest": figures.summary.harvest if figures else [],
        "depths": figures.summary.depths if figures else [],
        "sites": sites,
        "failures": overview.failures,
        "nights": overview.runs,
    }
