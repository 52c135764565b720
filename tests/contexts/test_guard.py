from msgspec.structs import replace

from scenthound.store.folder import Folder
from tests.contexts.pages import MEANINGS, spider_pages
from tests.support.commands import crawl, scenthound


def test_a_contexts_pages_open_no_address_class_of_their_own(site, tmp_path):
    web, parent = site(spider_pages()), Folder(tmp_path)
    crawl(tmp_path, *map(web.url, web.pages))
    # As if the site's name had led to a public address when it was crawled.
    parent.save_manifest(replace(parent.manifest(), address_classes=[]))
    web.hits.clear()
    child = Folder(tmp_path / "more" / "games")
    for words in (["--keyword", "spider", "--context", MEANINGS["game"]], ["--restart"]):
        scenthound("crawl", "--out", child.path, *words, expect=1)
        assert child.manifest().seeds
        assert (child.manifest().address_classes, web.hits) == ([], [])
