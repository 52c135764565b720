"""What users stored with any release opens whole, and its crawl goes on."""

import pytest

from scenthound.store.folder import FORMAT
from tests.support import formats
from tests.support.commands import crawl, exported, scenthound


@pytest.mark.parametrize("back_end", ["sqlite", "redis"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_crawl_opens_and_goes_on(version, back_end, site, tmp_path, request):
    formats.unpack(formats.SAMPLES / f"{version}.tar.gz", tmp_path)
    out, proxy, redis = tmp_path / back_end, site(formats.pages()), []
    if back_end == "redis":
        server = request.getfixturevalue("own_redis")()
        formats.load(server.client, tmp_path / "redis.commands")
        redis = ["--redis", server.url]
    rows = exported(out)
    assert len(rows) == formats.STORED
    assert all(row["terms"] and row["text"].startswith("honey bees") for row in rows)
    assert "finished" in scenthound("status", out, *redis).stdout
    assert "rebuilt" not in crawl(out, "--max-pages", 100, "--proxy", proxy.origin, *redis).stderr
    requested = [url for url in proxy.requested() if url in formats.URLS]
    assert sorted(requested + [row["url"] for row in rows]) == sorted(formats.URLS)
    assert len(exported(out)) == len(formats.URLS)


def test_a_later_format_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "manifest.json").write_text(f'{{"format": {FORMAT + 1}}}')
    assert "upgrade" in scenthound("export", tmp_path, expect=1).stderr
