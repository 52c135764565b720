"""Every option of a crawl, once. The command line, `-a`, `--config` and the docs all derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any

from scenthound import __version__

#: A budget this large is not shown as one.
UNLIMITED = 10**9
#: In characters. Much less than the least would cut most sentences, and many links.
CHUNK_SIZE, MIN_CHUNK_SIZE = 1500, 100
DELIVERY_FORMATS = ("jsonl", "chunks", "markdown")
DETECTORS = ("traps", "copies", "canonical", "soft-404", "interstitials", "confirmation", "sitemaps")


class Keep(Enum):
    """How long a value lasts."""

    DEFINING = "defining"  # stored with the crawl; changing it takes --reconfigure
    INHERITED = "inherited"  # stored with the crawl; a later command may change it
    LOCAL = "local"  # holds for this command alone, and is never stored


def option(
    default: Any,
    metavar: str,
    keep: Keep,
    help: str,
    least: float | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    about = {"metavar": metavar, "keep": keep, "help": help, "least": least, "choices": choices}
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata=about)
    return field(default=default, metadata=about)


DEFINING, INHERITED, LOCAL = Keep


@dataclass(frozen=True)
class Options:
    """A crawl's options, by the command line's names."""

    # fmt: off
    urls: list[str] = option([], "URL", LOCAL, "start URLs")
    seeds: str | None = option(None, "FILE", LOCAL, "start URLs, one a line or in a CSV column")
    search: str = option("", "URL", INHERITED, "find start URLs with a SearXNG, a MediaWiki or OpenSearch")
    topic: str = option("", "TEXT", DEFINING, "a few words that say what to find")
    example: list[str] = option([], "URL|FILE", DEFINING, "pages that are on the topic")
    exclude: str = option("", "WORDS", DEFINING, "words that say what the topic is not")
    counter_example: list[str] = option([], "URL|FILE", DEFINING, "pages that are not on the topic")
    answers: str | None = option(None, "FILE|DIR", LOCAL, "start with exported answers, or another crawl's")
    keyword: str = option("", "WORD", DEFINING, "with --context: take one meaning of a word as the topic")
    context: str = option("", "TEXT", DEFINING, "the meaning of --keyword")
    language: str = option("", "CODE", DEFINING, "the topic's language, such as de (default: detected)")
    min_relevance: float = option(0.5, "X", INHERITED, "the relevance at which a page is on the topic", 0)
    out: str = option("crawl", "DIR", LOCAL, "the crawl's folder")

    judge: str | None = option(None, "URL", LOCAL, "ask this chat-completions server about some pages")
    judge_model: str = option("", "NAME", LOCAL, "the model to ask; a key goes in SCENTHOUND_JUDGE_KEY")
    judge_budget: int = option(100, "N", LOCAL, "the most questions in a run, by all workers", 0)
    judge_time: float | None = option(None, "SECONDS", LOCAL,
                                      "the longest wait for the last answers (default: 60)", 0)

    order: str = option("adaptive", "NAME", DEFINING, "an ordering's name, or the dotted path of your own")
    tune: dict[str, float] = option({}, "NAME=X", DEFINING, "set the ordering's own values")
    weights: dict[str, float] = option({}, "NAME=X", INHERITED, "weigh popularity, freshness and similarity")
    semantic: bool = option(False, "", DEFINING, "judge with a sentence-embedding model as well")
    semantic_model: str = option("Xenova/all-MiniLM-L6-v2", "NAME|DIR", DEFINING, "that model")
    patience: float = option(30.0, "SECONDS", INHERITED, "wait this long for a better host; 0 never waits", 0)
    strict_order: bool = option(False, "", INHERITED, "follow the ordering exactly, one request at a time")
    logs: list[str] = option([], "FILE", LOCAL, "access logs that show which pages are popular")
    log_host: str = option("", "HOST", INHERITED, "the site of logs that name none")
    internal_network: list[str] = option([], "CIDR", INHERITED, "more networks whose visitors are internal")

    max_pages: int = option(1000, "N", INHERITED, "the budget: pages requested in a run, by all workers", 1)
    max_depth: int | None = option(None, "N", INHERITED, "follow at most this many links from a seed", 0)
    max_per_host: int | None = option(None, "N", INHERITED, "the most pages from one host in a run", 1)
    max_queue: int | None = option(None, "N", INHERITED, "drop the lowest scores beyond this many URLs", 1)
    max_time: float | None = option(None, "SECONDS", LOCAL, "stop cleanly after this long (or 90m, 2h)", 0)
    stop_when_dry: int | None = option(None, "N", INHERITED, "stop after N pages with none relevant", 1)
    scope: str = option("", "", INHERITED, "where links may lead (default: any with a topic, else site)",
                        choices=("any", "site", "path"))
    allow: list[str] = option([], "REGEX", INHERITED, "follow only links that match one of these")
    deny: list[str] = option([], "REGEX", INHERITED, "never follow links that match one of these")
    allow_trap: list[str] = option([], "REGEX", INHERITED, "never take links that match for a trap")
    allow_private: bool = option(False, "", INHERITED, "follow links to private and loopback addresses")
    without: list[str] = option([], "NAME", INHERITED, "switch off", choices=(*DETECTORS, "judging"))
    field: dict[str, str] = option({}, "NAME=CSS_OR_XPATH", INHERITED, "extract a field of your own")
    render: str = option("", "", INHERITED, "which pages a browser reads (default: auto, if there is one)",
                         choices=("auto", "always", "never"))
    browser: str | None = option(None, "PROGRAM", LOCAL, "Chromium or Chrome (or SCENTHOUND_BROWSER)")
    contexts_only: bool = option(False, "", DEFINING, "gather tables of contexts and store no documents")
    study: bool = option(False, "", DEFINING, "gather data for `analyze` as Menczer's paper does")

    delay: float = option(1.0, "SECONDS", INHERITED, "from a host's last response to its next request", 0)
    concurrency: int = option(256, "N", INHERITED, "the most requests in flight in one worker", 1)
    host_concurrency: int = option(1, "N", INHERITED, "the most requests in flight to one host", 1)
    contact: str = option("", "EMAIL_OR_URL", INHERITED, "how sites can reach you; it joins the User-Agent")
    user_agent: str = option(f"Scenthound/{__version__} (focused crawler)", "TEXT", INHERITED,
                             "the User-Agent, with the name that robots.txt addresses")
    timeout: float = option(30.0, "SECONDS", INHERITED, "the time limit for one response", 0.01)
    retry_for: float | None = option(None, "SECONDS", INHERITED,
                                     "outlast faults this long; all waits scale with it (default: 60)", 0)
    max_bytes: int = option(16 * 2**20, "N", INHERITED, "the size limit for one response", 1)
    proxy: str | None = option(None, "URL", LOCAL, "send requests through this HTTP proxy")
    header: list[str] = option([], "'HOST NAME: VALUE'", LOCAL, "send a header to one host")
    cookie: list[str] = option([], "'HOST NAME=VALUE'", LOCAL, "send a cookie to one host")

    workers: int = option(1, "N", LOCAL, "worker processes on this machine", 1)
    redis: str | None = option(None, "URL", LOCAL, "keep the frontier in Redis (or SCENTHOUND_REDIS_URL)")
    name: str | None = option(None, "NAME", LOCAL, "the crawl's name in Redis, by which other workers join")
    lease_time: float = option(20.0, "SECONDS", INHERITED, "how long a silent worker keeps its URLs", 0.5)
    metrics_port: str | None = option(None, "[HOST:]PORT", LOCAL, "serve Prometheus metrics, on loopback")

    run: str = option("crawl", "", LOCAL, "the kind of run; demand fetches only what a user is waiting for",
                      choices=("crawl", "nightly", "demand"))
    run_id: str | None = option(None, "ID", LOCAL, "workers with one id share a budget (default: the date)")
    now: str | None = option(None, "ISO_TIME", LOCAL, "set the run's clock, for replays")
    revisit_share: float | None = option(None, "X", INHERITED, "the share of a night's budget to revisit", 0)
    max_corpus: int | None = option(None, "N", INHERITED, "nightly runs add no pages beyond this many", 1)

    deliver: str = option("", "PATH_OR_URL", INHERITED,
                          "end each run by sending the corpus's differences to a folder, bucket or webhook")
    deliver_format: str = option("jsonl", "", INHERITED, "as pages' rows, chunks or Markdown files",
                                 choices=DELIVERY_FORMATS)
    chunk_size: int = option(CHUNK_SIZE, "N", INHERITED, "the most characters in a chunk", MIN_CHUNK_SIZE)

    config: str | None = option(None, "FILE", LOCAL, "read options from a TOML file; the command line wins")
    restart: bool = option(False, "", LOCAL, "begin anew, and move the folder's old crawl aside")
    reconfigure: bool = option(False, "", LOCAL, "go on with another topic or ordering")
    # fmt: on

    @property
    def has_topic(self) -> bool:
        """Without one, the seed pages stand in for it."""
        return bool(self.topic or self.example or self.keyword)

    @property
    def delivers(self) -> bool:
        """Whoever waits for a single page should not wait for a delivery."""
        return bool(self.deliver) and self.run != "demand"


OPTIONS = {option.name: option for option in fields(Options)}


def options_from(values: Mapping[str, Any]) -> Options:
    """Values that a later release stored under other names are passed over."""
    return Options(**{name: value for name, value in values.items() if name in OPTIONS})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
