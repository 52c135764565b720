"""What a command asks for, weighed against what the crawl already is. Nothing is stored here."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec

from scenthound.amounts import counted
from scenthound.crawl.build_topic import build_topic, is_url
from scenthound.crawl.first_search import FirstSearch, first_search
from scenthound.crawl.give_answers import read_given_answers
from scenthound.crawl.parse_options import check_options
from scenthound.errors import UsageError
from scenthound.fetching.rendering.installed import check_rendering, will_render
from scenthound.inputs.seeds import read_seeds, seed_url
from scenthound.options import OPTIONS, UNLIMITED, Keep, Options, flag, options_from
from scenthound.relevance.topic import Description
from scenthound.store.folder import Folder, Manifest
from scenthound.web.guard import seed_classes
from scenthound.web.search_services import SearchError
from scenthound.web.urls import locate, locate_page, masked, route_of
from scenthound.web.user_agent import contact_notices
from scenthound.worker.plan import Plan, united
from scenthound.worker.scoring import Scorer

EXAMPLES = {"example", "counter_example"}
DESCRIBING = EXAMPLES | {"topic", "exclude", "keyword", "context", "language"}
#: What `scenthound judge` may change.
JUDGE_OPTIONS = DESCRIBING | {"semantic", "semantic_model"}
NO_SEEDS = (
    "no start URLs: give them as arguments or with --seeds FILE, or have them found for a --topic with "
    "--search URL, which names a SearXNG, a MediaWiki or an OpenSearch service"
)
#: A study's limits are its own, so its budget only has to stay out of the way.
STUDY = {"order": "bfs", "scope": "any", "max_depth": 3, "max_pages": UNLIMITED}


def keep(name: str) -> Keep:
    kept: Keep = OPTIONS[name].metadata["keep"]
    return kept


class Command:
    """The options that a user gave, sorted into those that the crawl stores and those that it does not."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.given = options_from(given)
        self.local = {name: value for name, value in given.items() if keep(name) is Keep.LOCAL}
        self.asked = {name: value for name, value in given.items() if keep(name) is not Keep.LOCAL}
        listed, self.notices = read_seeds(self.given.seeds) if self.given.seeds else ([], [])
        self.notices += contact_notices(self.given.contact)
        self.answers = read_given_answers(self.given.answers)
        typed = [*map(seed_url, self.given.urls), *listed]
        # A password in a URL serves this command's requests, and is never stored.
        keeps_routes = any(map(route_of, typed)) and will_render(self.given)
        self.seeds = [(locate_page if keeps_routes else locate)(url).url for url in typed]
        if self.given.search:
            typed.append(seed_url(self.given.search))
            # A URL parser escapes a template's braces.
            self.asked["search"] = locate(typed[-1]).url.replace("%7B", "{").replace("%7D", "}")
        self.known_service = ""  # the --search that the frontier knows how to ask
        self.address_classes: list[str] | None = None  # for seeds that the user did not choose
        self.imported_seeds: list[str] | None = None  # None unless it is an import
        self.local["urls"] = [url for url in typed if masked(url) != url]
        if self.given.deliver:
            from scenthound.delivery.targets import lasting_name

            self.asked["deliver"] = lasting_name(self.given.deliver)
        for name in EXAMPLES.intersection(self.asked):
            self.asked[name] = [
                masked(example) if is_url(example) else example for example in self.asked[name]
            ]

    def build_topic(self, options: Options) -> Description:
        return build_topic(
            replace(options, **{name: typed for name in EXAMPLES if (typed := getattr(self.given, name))})
        )

    def options(self, plan: Plan) -> Options:
        return options_from(plan.settings | self.local)


@dataclass
class Configuration:
    """The plan that a command wants, before it is shared with the crawl's other workers."""

    plan: Plan
    changed: set[str]  # the options that differ from the crawl's
    search: FirstSearch | None = None

    @property
    def redefines(self) -> bool:
        return any(keep(name) is Keep.DEFINING for name in self.changed)


def configure(command: Command, earlier: Plan | None) -> Configuration:
    """Lay the command over the crawl's earlier plan, if it has one, and check the result."""
    settings = (earlier.settings if earlier else _implied(command.given)) | command.asked
    options = options_from(settings | command.local)
    changed = _changes(options_from(earlier.settings), options, command) if earlier else set()
    check_options(options)
    check_rendering(options)
    if options.delivers:
        from scenthound.delivery.targets import find_target

        find_target(options)
    seeds, classes = _seeds(command, options, earlier.seeds if earlier else None)
    if earlier is None:
        plan = Plan(settings, command.build_topic(options))
    else:
        plan = msgspec.structs.replace(earlier, settings=settings)
        if changed & DESCRIBING:
            plan.description, plan.seed_pages = command.build_topic(options), {}
    plan.seeds = seeds
    plan.address_classes = united(plan.address_classes, classes)
    if options.semantic:
        from scenthound.text.embedding import model_files

        model_files(options.semantic_model)
    # An ordering that cannot be built has to show before anything is stored.
    Scorer(plan, options)
    is_news = options.search != command.known_service or changed & DESCRIBING
    if not (options.search and is_news) or command.imported_seeds is not None:
        return Configuration(plan, changed)
    return Configuration(plan, changed, _search(command, options, plan, is_new=earlier is None))


def _search(command: Command, options: Options, plan: Plan, is_new: bool) -> FirstSearch | None:
    """Add the best results to the plan's seeds. A service that this command did not name may fail."""
    try:
        search = first_search(options, plan.description, plan.seeds)
    except SearchError as error:
        if is_new or command.given.search:
            raise
        command.notices.append(f"{error}; this run goes on without it")
        return None
    asked = " or ".join(map(repr, search.queries))
    if not (search.results or plan.seeds) and is_new:
        raise UsageError(
            f"{options.search} has no results in scope for {asked}: try other words, or a start URL"
        )
    seeds = search.seeds(options.max_pages)
    command.notices.append(f"took {counted(len(seeds), 'start URL')} from the search for {asked}")
    plan.seeds = united(plan.seeds, seeds)
    plan.address_classes = united(plan.address_classes, search.opened_classes())
    return search


def saved_plan(manifest: Manifest) -> Plan:
    """The plan as a folder remembers it, for when the frontier is lost."""
    description = msgspec.convert(manifest.topic, Description)
    return Plan(manifest.settings, description, manifest.seeds, address_classes=manifest.address_classes)


def topic_settings(settings: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`over`, with the options for judging as `settings` has them."""
    own = options_from(settings)
    names = JUDGE_OPTIONS & (settings.keys() | over.keys())
    return over | {name: getattr(own, name) for name in sorted(names)}


def configure_with_new_topic(command: Command, earlier: Plan, manifest: Manifest) -> Configuration:
    """As `configure`, for a folder whose topic `scenthound judge` has changed behind the frontier's back."""
    settings = topic_settings(manifest.settings, over=earlier.settings)
    if options_from(settings) == options_from(earlier.settings):
        return configure(command, earlier)
    description = saved_plan(manifest).description
    plan = msgspec.structs.replace(earlier, settings=settings, description=description, seed_pages={})
    wanted = configure(command, plan)
    wanted.changed.add("topic")
    return wanted


def _implied(given: Options) -> dict[str, Any]:
    if given.study:
        return dict(STUDY)
    return {"scope": "any" if given.has_topic else "site", "order": given.order}


def _seeds(command: Command, options: Options, known: list[str] | None) -> tuple[list[str], list[str]]:
    """All the seeds, and the address classes that the new ones open. Only the user's own URLs open any.

    `known` is None for a new crawl. One that was imported from local files has no seeds.
    """
    if command.address_classes is not None:
        return command.seeds, command.address_classes
    if known is not None or command.seeds or command.imported_seeds is not None:
        seeds = united(known or [], command.seeds)
        classes = sorted(seed_classes(seeds[len(known or []) :]))
        return united(seeds, command.imported_seeds or []), classes
    seeds = [locate_page(url).url for url in options.example if is_url(url)]
    classes = sorted(seed_classes(seeds))
    if options.keyword:
        from scenthound.contexts.topic import start_urls, trusted_classes

        seeds = united(seeds, start_urls(options.keyword, options.context, Folder(options.out)))
        classes = united(classes, trusted_classes(Folder(options.out)))
    if not (seeds or options.search):
        raise UsageError(NO_SEEDS)
    return seeds, classes


def _changes(before: Options, after: Options, command: Command) -> set[str]:
    changed = [name for name in command.asked if getattr(before, name) != getattr(after, name)]
    for name in changed:
        if keep(name) is Keep.DEFINING and not command.given.reconfigure:
            raise UsageError(
                f"this crawl has {flag(name)} {getattr(before, name)!r}: add --reconfigure to go on with "
                f"{getattr(after, name)!r}, or choose another --out"
            )
    return set(changed)
