"""What users stored with any release opens whole, and its crawl goes on."""

import pytest

from scenthound import open as open_crawl
from scenthound.store.answers import AnswerLog
from scenthound.store.folder import FORMAT, Folder
from scenthound.store.ledger import open_ledger
from scenthound.store.questions import QuestionLog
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


@pytest.mark.parametrize("version", range(3, FORMAT + 1))
def test_answers_deliveries_and_rendered_pages_open(version, tmp_path):
    formats.unpack(formats.SAMPLES / f"{version}.tar.gz", tmp_path)
    stored, folder = open_crawl(tmp_path / "sqlite"), Folder(tmp_path / "sqlite")
    answers = AnswerLog([folder]).all()
    assert [(one.on_topic, one.model) for one in answers] == [(True, ""), (False, ""), (True, "sample")]
    assert QuestionLog([folder]).was_asked((answers[2].topic, answers[2].key, answers[2].content_hash))
    stored.judge()
    pages = {page.url: page for page in stored.pages()}
    assert [pages[url].relevance for url in formats.URLS[:2]] == [1, 0]
    assert pages[formats.URLS[0]].markdown.startswith("honey bees")
    with open_ledger([folder], formats.BUCKET, "chunks") as ledger:
        assert ledger.entry(answers[0].key).rows


def test_a_later_format_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "manifest.json").write_text(f'{{"format": {FORMAT + 1}}}')
    assert "upgrade" in scenthound("export", tmp_path, expect=1).stderr
