"""Modules that have moved since a release stay importable by their old paths."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

#: Old path to new path, both under `scenthound.`.
MOVED = {
    "analysis.study": "extensions.study",
    "cli.engine": "crawl.engine",
    "cli.metrics": "crawl.metrics",
    "cli.supervised": "crawl.supervised",
    "cli.supervisor": "crawl.supervise",
    "contexts.errands": "contexts.subcrawls",
    "contexts.gathering": "extensions.contexts_only",
    "contexts.published": "extensions.published_tocs",
    "crawler.addon.link": "crawler.addon.membership",
    "crawler.addon.turns": "crawler.addon.leased",
    "crawler.commands": "cli.scrapy_commands",
    "crawler.commands.crawl": "cli.scrapy_commands.crawl",
    "frontier.redis_scripts": "frontier.redis.scripts",
    "frontier.redis_server": "frontier.redis.server",
    "frontier.redis_wire": "frontier.redis.wire",
    "frontier.sqlite_file": "frontier.sqlite.file",
    "nightly": "extensions.nightly",
    "nightly.folders": "extensions.nightly.folders",
    "nightly.importance": "extensions.nightly.importance",
    "nightly.ledger": "extensions.nightly.revisit_index",
    "nightly.listings": "extensions.nightly.listings",
    "nightly.mode": "extensions.nightly.night",
    "nightly.planner": "extensions.nightly.planner",
    "nightly.revisits": "extensions.nightly.revisits",
    "nightly.sitemaps": "extensions.sitemaps",
    "nightly.summary": "extensions.nightly.summary",
    "nightly.timetable": "extensions.nightly.timetable",
    "nightly.trust": "extensions.nightly.trust",
    "pipelines.copies": "pipelines.dedup",
    "store.heirs": "store.duplicate_promotion",
    "store.horizon": "store.retention",
    "text.counting": "text.terms",
    "text.fields": "extract.fields",
    "text.flatten": "extract.flatten",
    "text.formats": "extract.formats",
    "text.frequency_table": "text.tfidf",
    "text.furniture": "extract.boilerplate",
    "text.head": "extract.head",
    "text.links": "extract.links",
    "text.markdown": "extract.markdown",
    "text.markup": "extract.markup",
    "text.missing": "extract.soft404",
    "text.pdf": "extract.documents.isolation",
    "text.reading": "extract.reading",
    "text.sharing": "relevance.frequencies",
    "text.shells": "extract.shells",
    "text.topic": "relevance.topic",
    "text.volatile": "extract.volatile",
    "web.client": "fetching.http",
    "web.connections": "fetching.connections",
    "web.leniency": "fetching.leniency",
    "worker.backoff": "fetching.retries",
    "worker.control": "crawl.control",
    "worker.describing": "crawl.build_topic",
    "worker.drafting": "crawl.configure",
    "worker.dryness": "extensions.early_stop",
    "worker.entering": "crawl.open",
    "worker.explaining": "crawl.explain",
    "worker.given": "crawl.parse_options",
    "worker.known": "worker.seen_cache",
    "worker.mode": "worker.extension",
    "worker.oneoff": "crawl.fetch_examples",
    "worker.originals": "pipelines.dedup",
    "worker.patience": "worker.lease_policy",
    "worker.persistence": "frontier.retry",
    "worker.priming": "crawl.seed_frontier",
    "worker.probing": "fetching.probes",
    "worker.pump": "worker.lease_loop",
    "worker.recovery": "crawl.recover",
    "worker.redirects": "fetching.redirects",
    "worker.redoing": "worker.failover",
    "worker.requests": "fetching.requests",
    "worker.responses": "fetching.responses",
    "worker.restarting": "crawl.restart",
    "worker.robots": "fetching.robots",
}
#: For an old path: the names that its new module lacks, and where each is now.
RENAMED: dict[str, dict[str, str]] = {
    "cli.engine": {"scrapy_settings": "crawl.scrapy_settings.scrapy_settings"},
    "crawler.addon.link": {"Link": "crawler.addon.membership.Membership"},
    "crawler.addon.turns": {
        "Turn": "crawler.addon.leased.LeasedRequest",
        "Turns": "crawler.addon.leased.Downloads",
    },
    "pipelines.copies": {"Copies": "pipelines.dedup.Dedup"},
    "web.client": {"Client": "fetching.http.HttpFetcher"},
    "worker.known": {"Known": "worker.seen_cache.SeenCache"},
    "worker.mode": {"Mode": "worker.extension.Extension"},
    "worker.patience": {"Patience": "worker.lease_policy.LeasePolicy"},
    "worker.priming": {"prime": "crawl.seed_frontier.seed_frontier"},
    "worker.redirects": {"header_map": "web.codings.header_map"},
    "contexts.errands": {"Errand": "contexts.subcrawls.Subcrawl"},
    "store.horizon": {
        "Horizon": "store.retention.Retention",
        "horizon": "store.retention.load_retention",
        "save_horizon": "store.retention.save_retention",
    },
    "worker.describing": {"describe": "crawl.build_topic.build_topic"},
    "worker.drafting": {"Draft": "crawl.configure.Configuration", "draft": "crawl.configure.configure"},
    "worker.entering": {"enter": "crawl.open.open_crawl"},
    "worker.given": {"read_given": "crawl.parse_options.parse_options"},
    "contexts.gathering": {"document_entry": "contexts.document_request.document_entry"},
    "nightly.ledger": {"Ledger": "extensions.nightly.revisit_index.RevisitIndex"},
    "nightly.summary": {
        "Age": "store.totals.CorpusAge",
        "Night": "store.totals.RunTotals",
        "night_summaries": "store.totals.totals_by_run",
        "night_summary": "store.totals.run_totals",
    },
    "text.frequency_table": {"GrowingFrequencies": "text.tfidf.Frequencies"},
    "text.reading": {"EXTRACTOR": "extract.page.EXTRACTOR"},
}


class MovedModules:
    """An import finder and loader that answers an old path with the module at the new one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package == "scenthound" and old in MOVED:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        old = placeholder.__name__.partition(".")[2]
        module = import_module(f"scenthound.{MOVED[old]}")
        for name, place in RENAMED.get(old, {}).items():
            home, _, new_name = place.rpartition(".")
            setattr(module, name, getattr(import_module(f"scenthound.{home}"), new_name))
        for name in [name for name in vars(module) if name.startswith("MAX_")]:
            vars(module).setdefault(name.replace("MAX_", "MOST_", 1), getattr(module, name))
        sys.modules[placeholder.__name__] = module


def install() -> None:
    # First, or a moved package's modules would be found in its new folder and loaded a second time.
    sys.meta_path.insert(0, MovedModules())
