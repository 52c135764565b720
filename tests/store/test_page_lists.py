from msgspec.structs import replace

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.page_lists import ListFilters, facets, list_keys
from tests.contexts.pages import record, store
from tests.support.servers import html


def test_a_list_follows_new_pages_gone_ones_and_a_rebuilt_catalogue(tmp_path):
    a, b, c = (record(f"http://{name}.test/", html(name, "Some text")) for name in "abc")
    with Catalogue([store(tmp_path, [a])]) as catalogue:
        first_files = list((tmp_path / "segments").iterdir())

        def listed():
            catalogue.refresh()
            return set(list_keys(catalogue, ListFilters()))

        assert listed() == {a.key}
        store(tmp_path, [b, replace(c, language="de")])
        assert listed() == {a.key, b.key, c.key}
        store(tmp_path, [Record(b.url, b.key, b.host, Outcome.GONE, "night", 1.0)])
        assert listed() == {a.key, c.key}
        assert list_keys(catalogue, ListFilters(run="night", event="gone")) == {b.key}
        for path in first_files:
            path.unlink()
        assert listed() == {c.key}
        assert facets(catalogue) == ({"c.test": 1}, {"de": 1})
