"""Which extensions a crawl has, and the parts of the worker that each is given."""

from scenthound.extensions.early_stop import EarlyStop
from scenthound.extensions.focus import Focusing
from scenthound.extensions.nightly.confirmation import Confirmation
from scenthound.extensions.nightly.new_reader import NewReader
from scenthound.extensions.nightly.night import Night
from scenthound.extensions.nightly.revisits import Revisits
from scenthound.extensions.on_demand import OnDemand
from scenthound.extensions.published_tocs import PublishedTocs
from scenthound.extensions.searching.state import search_summary
from scenthound.extensions.shells import Shells
from scenthound.extensions.sitemaps import Sitemaps
from scenthound.extensions.study import Study
from scenthound.fetching.requests import Requests
from scenthound.fetching.retries import Retries
from scenthound.fetching.robots import RobotsCache
from scenthound.frontier.contract import Status
from scenthound.frontier.session import Session
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.scoring import Scorer


def extensions_for(
    crawl: Crawl, session: Session, scorer: Scorer, robots: RobotsCache, requests: Requests, retries: Retries
) -> list[Extension]:
    """One worker's own instances, in the order in which their hooks are called."""
    options = crawl.options
    extensions: list[Extension] = [NewReader(crawl, session), Revisits(crawl, session.frontier), Shells()]
    if "confirmation" not in options.without:
        extensions.append(Confirmation(session, options.run == "nightly"))
    if options.run == "nightly":
        extensions.append(Night(crawl, session, scorer))
    if options.run == "demand":
        extensions.append(OnDemand())
    elif not options.study:
        extensions.append(Focusing(crawl, session, scorer))
    if "sitemaps" not in options.without and not options.study:
        extensions.append(Sitemaps(options, session, scorer, robots))
    if options.contexts_only:
        from scenthound.extensions.contexts_only import ContextsOnly

        tocs = PublishedTocs(session, robots, requests, retries)
        extensions.append(ContextsOnly(crawl, session, scorer.topic, tocs))
    if options.study and options.run == "crawl":
        extensions.append(Study(crawl, session))
    if options.search and options.run != "demand" and not options.study:
        from scenthound.extensions.searching.again import SearchAgain

        extensions.append(SearchAgain(crawl, session, scorer, requests))
    if options.stop_when_dry is not None:
        extensions.append(EarlyStop(session.frontier, options.stop_when_dry))
    return extensions


def summary_lines(crawl: Crawl, status: Status) -> list[str]:
    """What the extensions add to the closing summary, after this machine's workers have left."""
    if not crawl.options.contexts_only:
        return search_summary(status)
    from scenthound.extensions.contexts_only import toc_summary

    return [*toc_summary(status), *search_summary(status)]
