"""Give a stored crawl another topic, with neither a request nor its frontier."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from scenthound.crawl.build_topic import build_topic, is_url
from scenthound.crawl.configure import EXAMPLES, topic_settings
from scenthound.errors import UsageError
from scenthound.options import Options, options_from
from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import FORMAT, Folder, Manifest, all_locked
from scenthound.store.judged import original_of
from scenthound.store.segments import live_writers
from scenthound.web.urls import locate_page, masked


def change_topic(folders: Sequence[Folder], writable: Sequence[Folder], given: Mapping[str, Any]) -> None:
    """Lay the options over the crawl's, in each writable folder. The frontier gets them at the next run."""
    if folders[0] not in writable:
        raise UsageError(f"{folders[0].path} is read-only, so its topic cannot change")
    asked = dict(given)
    for name in EXAMPLES & asked.keys():
        asked[name] = [masked(example) if is_url(example) else example for example in asked[name]]
    if "topic" in asked and folders[0].manifest().options.keyword:
        asked |= {"keyword": "", "context": ""}
    with all_locked(writable, "setup"):
        manifest = folders[0].manifest()
        options = options_from(manifest.settings | asked | {"out": str(folders[0].path)})
        changed = {name for name in asked if getattr(options, name) != getattr(manifest.options, name)}
        if not changed:
            return
        if any(map(live_writers, folders)):
            raise UsageError("another topic needs the crawl's workers stopped: run `scenthound stop` first")
        if options.semantic:
            from scenthound.text.embedding import model_files

            model_files(options.semantic_model)
        topic = msgspec.to_builtins(_describe(folders, manifest, options))
        for folder in writable:
            own = folder.manifest()
            own.settings = topic_settings(manifest.settings | asked, over=own.settings)
            own.topic, own.topic_is_new, own.format = topic, True, FORMAT
            folder.save_manifest(own)


def _describe(folders: Sequence[Folder], manifest: Manifest, options: Options) -> Description:
    """Examples that the crawl has read before are not read again: their files may be gone by now."""
    old, was = msgspec.convert(manifest.topic, Description), manifest.options
    known = dict(zip(was.example, old.examples, strict=False))
    known |= dict(zip(was.counter_example, old.counter_examples, strict=False))
    with Catalogue([folder.path for folder in folders]) as catalogue:
        return build_topic(options, known, lambda urls: _stored_pages(catalogue, urls))


def _stored_pages(catalogue: Catalogue, urls: list[str]) -> list[Record]:
    pages = []
    for url in urls:
        key = original_of(catalogue, locate_page(url).key)
        if key is None or (page := catalogue.page(key)) is None:
            raise UsageError(
                f"{masked(url)} is not stored, and judging fetches nothing: give it as a file, "
                "or to `scenthound crawl --reconfigure`"
            )
        pages.append(page)
    return pages
