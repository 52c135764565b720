"""From a command's options to a crawl that workers can run: create it, resume it, or join it."""

import time
import uuid
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from scenthound.crawl.configure import (
    NO_SEEDS,
    Command,
    Configuration,
    configure,
    configure_with_new_topic,
    keep,
    saved_plan,
    topic_settings,
)
from scenthound.crawl.give_answers import give_answers
from scenthound.crawl.parse_options import parse_now
from scenthound.crawl.restart import restart
from scenthound.crawl.seed_frontier import seed_frontier
from scenthound.errors import UsageError
from scenthound.extensions.searching.state import SEARCHES
from scenthound.frontier.connect import without_credentials
from scenthound.frontier.contract import Frontier
from scenthound.options import Keep, Options, options_from
from scenthound.records import IMPORT_RUN
from scenthound.store.folder import FORMAT, Folder, Manifest
from scenthound.store.segments import reap
from scenthound.worker.attach import redis_url
from scenthound.worker.crawl import Crawl
from scenthound.worker.plan import Plan, change_plan, read_plan, united

FIRST_RUN = "initial"
#: How the name of the live run begins that goes on from an import.
AFTER_IMPORT = "crawl-"
#: How long a worker that has only a name waits for the one that brings the seeds.
JOIN_WAIT = 10.0


def open_crawl(given: dict[str, Any], imported_seeds: list[str] | None = None) -> Crawl:
    """Create, resume or join a crawl. `given` holds what the user set, as `parse_options` returns it.

    An import names the pages that are to be its seeds, which may be none.
    """
    command = Command(given)
    command.imported_seeds = imported_seeds
    folder = Folder(command.given.out)
    is_new = not folder.path.exists()
    if is_new and "://" in command.given.out:
        raise UsageError("--out takes a folder on this machine: --deliver sends the pages on to a URL")
    if not (is_new or folder.path.is_dir()):
        raise UsageError(f"--out {folder.path} is a file, not a folder")
    with folder.locked():
        try:
            return _open(command, folder)
        finally:
            if is_new and not folder.has_crawl():
                _remove_empty(folder)


def _open(command: Command, folder: Folder) -> Crawl:
    manifest = folder.manifest() if folder.has_crawl() else None
    crawl_id = manifest.crawl_id if manifest and not command.given.restart else uuid.uuid4().hex
    command.local |= _back_end(command.given, manifest, crawl_id)
    place = Crawl(options_from(command.local), "")
    wanted = None
    if command.given.restart:
        if manifest and not command.seeds:
            command.asked, command.seeds = manifest.settings | command.asked, manifest.seeds
            if manifest.seeds:  # the user may not have chosen them, and then they open no addresses
                command.address_classes = manifest.address_classes
        wanted, manifest = configure(command, None), None
        if aside := restart(place):
            command.notices.append(f"the earlier crawl is now in {aside}")
            if Folder(aside).answers.exists() and not command.answers:
                command.notices.append(f"so are its answers: `--answers {aside}` gives them to this one")
    with closing(place.connect()) as frontier:
        wanted = wanted or _configure(frontier, command, manifest)
        crawl_id = frontier.open(crawl_id) or crawl_id
        for dead in reap(folder):
            frontier.leave(dead, crashed=True)
        if wanted.redefines and frontier.status().progress.workers:
            raise UsageError("--reconfigure needs the crawl's workers stopped: run `scenthound stop` first")
        _keep_import_apart(frontier, command)
        run, is_new_run = _begin_run(frontier, command, command.options(wanted.plan), manifest)
        if wanted.search:
            wanted.search.share(frontier, run)
        plan = _publish(frontier, command, wanted, is_new_run)
        crawl = Crawl(command.options(plan), run, plan.clock_offset, command.notices, wanted.redefines)
        manifest = _manifest(
            crawl, plan, manifest or Manifest(crawl_id, time.time(), folder_id=uuid.uuid4().hex)
        )
        folder.save_manifest(manifest)
        give_answers(crawl, frontier, command.answers)
        seed_frontier(crawl, frontier, plan, manifest.folder_id, wanted)
    return crawl


def _back_end(given: Options, manifest: Manifest | None, crawl_id: str) -> dict[str, str | None]:
    url = redis_url(manifest, given.redis)
    if url is None:
        if given.name:
            raise UsageError("--name needs --redis")
        return {"redis": None, "name": None}
    name = given.name or (manifest.name if manifest else None) or f"crawl-{crawl_id[:8]}"
    if manifest and not (given.reconfigure or given.restart):
        if manifest.backend == "sqlite":
            raise UsageError(
                f"{given.out} keeps its frontier in SQLite: add --reconfigure to move it to Redis"
            )
        if name != manifest.name:
            raise UsageError(f"{given.out} belongs to the crawl named {manifest.name!r}, not {name!r}")
    return {"redis": url, "name": name}


def _configure(frontier: Frontier, command: Command, manifest: Manifest | None) -> Configuration:
    earlier = _earlier_plan(frontier, command, manifest)
    if frontier.open() and (searches := SEARCHES.get(frontier)):
        command.known_service = searches.url
    if earlier and manifest and manifest.topic_is_new:
        return configure_with_new_topic(command, earlier, manifest)
    return configure(command, earlier)


def _earlier_plan(frontier: Frontier, command: Command, manifest: Manifest | None) -> Plan | None:
    name = command.local["name"]
    brings_seeds = command.seeds or command.given.example or command.given.search
    only_joins = command.given.name and not (manifest or brings_seeds) and command.imported_seeds is None
    deadline = time.monotonic() + JOIN_WAIT
    while True:
        crawl_id = frontier.open()
        if manifest and crawl_id not in (None, manifest.crawl_id):
            other = f"the name {name!r} in Redis" if name else "its frontier.sqlite"
            raise UsageError(f"{command.given.out} and {other} belong to different crawls")
        if crawl_id and (found := read_plan(frontier)):
            return found[1]
        if not only_joins:
            return saved_plan(manifest) if manifest else None
        if time.monotonic() > deadline:
            raise UsageError(f"there is no crawl named {name!r} to join, and {NO_SEEDS}")
        time.sleep(0.1)


def _keep_import_apart(frontier: Frontier, command: Command) -> None:
    """An import lifts the hosts' delays, so no worker of another command may be there."""
    progress = frontier.status().progress
    if progress.workers and progress.run.startswith(IMPORT_RUN):
        raise UsageError("an import into this crawl is under way: wait for its end")
    if progress.workers and command.imported_seeds is not None:
        raise UsageError("an import needs the crawl's workers stopped: run `scenthound stop` first")


def _begin_run(
    frontier: Frontier, command: Command, options: Options, manifest: Manifest | None
) -> tuple[str, bool]:
    current, run = frontier.status().progress.run, options.run_id
    if not run and options.run == "nightly":
        run = (
            datetime.fromtimestamp(parse_now(options.now) if options.now else time.time(), UTC)
            .date()
            .isoformat()
        )
    if not run:
        run = current or (manifest.run if manifest else "") or FIRST_RUN
        if run.startswith(IMPORT_RUN) and command.imported_seeds is None:
            run = AFTER_IMPORT + run.removeprefix(IMPORT_RUN)
    if run == current and "max_pages" in command.asked:
        frontier.set_budget(options.max_pages)
    return run, frontier.begin_run(run, options.max_pages)


def _publish(frontier: Frontier, command: Command, wanted: Configuration, is_new_run: bool) -> Plan:
    def merge(plan: Plan) -> None:
        # Where two workers create a crawl at the same instant, the first one's topic holds.
        plan.settings |= {
            name: value for name, value in command.asked.items() if keep(name) is Keep.INHERITED
        }
        if wanted.redefines:
            plan.settings = topic_settings(wanted.plan.settings, over=plan.settings | command.asked)
            plan.description, plan.seed_pages = wanted.plan.description, wanted.plan.seed_pages
        plan.seeds = united(plan.seeds, wanted.plan.seeds)
        plan.address_classes = united(plan.address_classes, wanted.plan.address_classes)
        if is_new_run or command.given.now not in (None, plan.now):
            plan.now = command.given.now
            plan.clock_offset = parse_now(plan.now) - time.time() if plan.now else 0.0

    return change_plan(frontier, merge, first=wanted.plan)


def _manifest(crawl: Crawl, plan: Plan, earlier: Manifest) -> Manifest:
    url = crawl.options.redis
    return msgspec.structs.replace(
        earlier,
        format=FORMAT,
        topic_is_new=False,
        backend="redis" if url else "sqlite",
        redis=without_credentials(url) if url else None,
        name=crawl.options.name,
        run=crawl.run,
        seeds=plan.seeds,
        address_classes=plan.address_classes,
        settings=plan.settings,
        topic=msgspec.to_builtins(plan.description),
    )


def _remove_empty(folder: Folder) -> None:
    """A mistake leaves no folder behind."""
    with suppress(OSError):
        for path in (*folder.path.glob("frontier.sqlite*"), *folder.path.glob(".*.lock")):
            path.unlink()
        folder.path.rmdir()
