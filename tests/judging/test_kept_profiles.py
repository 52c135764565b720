"""A judging with the profiles that its run has kept."""

import gc
import weakref

import pytest
from msgspec.structs import replace

from scenthound.judging.judge_crawl import Occasion, judge_crawl
from scenthound.relevance import kept_profiles
from scenthound.relevance.kept_profiles import KeptProfiles
from scenthound.relevance.profile import Profiler, TopicWords
from scenthound.relevance.topic import Sample
from scenthound.store.folder import Folder
from scenthound.web.domains import registered_domain
from scenthound.worker.memory import release_memory
from tests.judging.building import night, relevances
from tests.support.sections import section

BEES = TopicWords("bees", "", "")


@pytest.fixture
def pages(tmp_path, monkeypatch):
    """They are stored in the folders "kept" and "read", and not yet judged."""
    monkeypatch.setattr(kept_profiles, "_BATCH", 4)
    found = section("bees", 12) + section("cars", 12)
    for number, page in enumerate(found):
        page.title += f" {number}"
    for name in ("kept", "read"):
        night(tmp_path / name, 0, *found, judged=False, topic="bees")
    return found


@pytest.fixture
def profiled_anew(tmp_path, monkeypatch):
    """Judges both folders, checks that they agree, and gives the keys that had to be profiled."""

    def judge(kept):
        judge_crawl([Folder(tmp_path / "read")], Occasion())
        keys, profile = [], Profiler.profile
        monkeypatch.setattr(
            Profiler, "profile", lambda self, page: keys.append(page.key) or profile(self, page)
        )
        judge_crawl([Folder(tmp_path / "kept")], Occasion(), kept=kept)
        assert relevances(tmp_path / "kept") == relevances(tmp_path / "read")
        assert max(relevances(tmp_path / "kept").values()) > 0.5
        return keys

    return judge


def test_only_pages_whose_stored_version_was_not_kept_are_read(pages, tmp_path, profiled_anew):
    kept = KeptProfiles(BEES, tmp_path)
    others = [replace(pages[0], fetched_at=5.0, terms={}), replace(pages[1], content_hash="other", terms={})]
    for page in (*others, replace(pages[2], key=7), pages[3], *pages[3:], pages[4]):
        kept.keep(page)
    assert profiled_anew(kept) == [page.key for page in pages[:3]]


@pytest.mark.parametrize(("words", "place"), [("cars", "."), ("bees", "missing")], ids=["topic", "disk"])
def test_all_pages_are_read_for_another_topic_or_after_a_failure(
    pages, tmp_path, profiled_anew, words, place
):
    kept = KeptProfiles(TopicWords(words, "", ""), tmp_path / place)
    for page in pages:
        kept.keep(page)
    assert len(profiled_anew(kept)) == len(pages)
    kept.close()


def test_an_example_is_still_found_by_its_text(pages, tmp_path, profiled_anew):
    for folder in (Folder(tmp_path / "kept"), Folder(tmp_path / "read")):
        manifest = folder.manifest()
        manifest.settings["example"] = ["saved.html"]
        manifest.topic["examples"] = [Sample(pages[-1].title, pages[-1].text, pages[-1].terms)]
        folder.save_manifest(manifest)
    kept = KeptProfiles(BEES, tmp_path)
    for page in pages:
        kept.keep(page)
    profiled_anew(kept)
    assert relevances(tmp_path / "kept")[pages[-1].title] == 1


def test_frozen_cycles_and_full_caches_are_released():
    class Part:
        pass

    part = Part()
    part.worker, left = part, weakref.ref(part)
    for number in range(2000):
        registered_domain(f"site{number}.test")
    gc.freeze()
    del part
    release_memory()
    gc.unfreeze()
    assert left() is None and not registered_domain.cache_info().currsize
