"""Starting a crawl in an empty folder, and continuing one that has ended or was interrupted."""

from typing import Literal

from scenthound.analysis.overview import Overview
from scenthound.api.crawls import Crawl
from scenthound.contexts.subcrawls import MAX_PAGES
from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.contract import State
from scenthound.inputs.typed_urls import typed_url
from scenthound.ui.visit import Page, Visit
from scenthound.web.guard import seed_classes

Step = Literal["starting", "pause", "resume", "continue", "more", "retry", "seed"]

DEFAULT_BUDGET = 200
_FIELDS = ("urls", "topic", "pages")


def start_form(visit: Visit, error: str = "") -> Page:
    """The page of a folder that holds no crawl yet."""
    process = visit.crawl.agent.own_crawl
    data = {"failure": error or (process.failure if process else "")}
    extras = {
        "is_started": bool(process and process.running and not error),
        "typed": {name: visit.crawl.typed.get(name, "") for name in _FIELDS},
        "budget": DEFAULT_BUDGET,
    }
    return Page("start.html", data | ({"error": error} if error else {}), extras, 400 if error else 200)


def start(visit: Visit) -> str | Page:
    """Start a crawl in an empty folder, from `urls`, with a `topic` and a budget of `pages`."""
    if visit.crawl.exists:
        raise UsageError("this folder holds a crawl already, which can be continued from its first page")
    visit.crawl.typed = visit.values
    try:
        urls, topic = _start_urls(visit), " ".join(visit.text("topic").split())
        if not urls:
            raise UsageError("give at least one start URL")
        budget = _pages(visit, DEFAULT_BUDGET)
    except UsageError as mistake:  # shown beside the form, which keeps what was typed
        return start_form(visit, str(mistake))
    visit.crawl.agent.run_crawl([f"--max-pages={budget}", *[f"--topic={topic}"] * bool(topic), *urls])
    return visit.url()


def next_step(visit: Visit, overview: Overview) -> Step:
    """What can be done for the crawl to go on, or to halt."""
    process, progress = visit.crawl.agent.own_crawl, overview.progress
    if overview.state == "paused":
        return "resume"
    if overview.state == "running" or overview.workers:
        return "pause"
    if process and process.running:
        return "starting"
    if progress is None or not progress.drained:
        return "continue"
    if progress.queued:
        return "more"
    return "retry" if overview.waiting and progress.spent < progress.budget else "seed"


def failure_of(visit: Visit, overview: Overview) -> str:
    """Why the last command failed, also if it did so before its run could begin."""
    process, ending = visit.crawl.agent.own_crawl, overview.ending
    if process and not overview.workers and process.started_at > ((ending and ending.ended_at) or 0):
        return process.failure
    return ending.failure if ending else ""


def go_on(visit: Visit) -> str:
    """Continue the latest run, with `pages` more than it has requested and any further start `urls`."""
    from scenthound.crawl.open import FIRST_RUN
    from scenthound.extensions.nightly.night import PHASE

    arguments, folder = _start_urls(visit), visit.crawl.folder
    try:
        with Crawl([folder.path]).frontier() as frontier:
            progress, phase = frontier.status().progress, PHASE.get(frontier)
            if progress.state is State.PAUSED:
                frontier.set_state(State.RUNNING)
    except ScenthoundError:  # the command rebuilds a lost frontier, or says what it lacks
        visit.crawl.agent.run_crawl(arguments)
        return visit.onward("")
    if visit.text("pages"):
        arguments.append(f"--max-pages={progress.spent + _pages(visit, 1)}")
    # A night that was stopped at its very start has not noted a phase yet.
    if (phase and phase.run == progress.run) or (progress.run != FIRST_RUN and not progress.spent):
        arguments += ["--run=nightly", f"--run-id={progress.run}"]
    if not progress.workers:
        visit.crawl.agent.run_crawl(arguments)
    elif progress.state is not State.PAUSED:
        raise UsageError("the crawl is running already")
    return visit.onward("")


def _pages(visit: Visit, default: int) -> int:
    if (pages := visit.number("pages", default)) > MAX_PAGES:
        raise UsageError(f"the number of pages must be from 1 to {MAX_PAGES:,}")
    return pages


def _start_urls(visit: Visit) -> list[str]:
    """A start URL opens its class of address to the crawl, which is for the machine's own user to do."""
    try:
        urls = [typed_url(word) for part in visit.text("urls").split() if (word := part.strip(",;"))]
    except ValueError as error:
        raise UsageError(str(error)) from None
    if visit.is_remote and (closed := seed_classes(urls) - set(_opened(visit))):
        raise UsageError(
            f"other machines can reach this server, so it starts no crawl at a {min(closed)} address: "
            "run `scenthound crawl` on its own machine for that"
        )
    return urls


def _opened(visit: Visit) -> list[str]:
    return visit.crawl.folder.manifest().address_classes if visit.crawl.exists else []
