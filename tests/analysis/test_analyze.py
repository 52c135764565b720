import json
import shlex

import pytest

from scenthound.cli.main import main
from scenthound.outcomes import Outcome
from tests.analysis.webs import record, save, three_domains, url


@pytest.fixture
def analyze(capsys):
    def run(*words, expect=0):
        assert main(["analyze", *map(str, words)]) == expect
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


def chain():
    return [
        record("q", "cat dog", "a"),
        record("a", "cat", "b"),
        record("b", "dog", "c"),
        record("c", "ox", "d"),
    ]


def test_a_complete_crawl_gets_figures_verdicts_and_a_depth(analyze, tmp_path):
    folder = three_domains(tmp_path)
    found = analyze(folder, "--labels", folder / "labels.csv", "--json")
    assert len(found["points"]) == 45 * 3
    assert {"source", "depth", "pages", "delta", "sigma", "R", "G", "lambda"} <= set(found["points"][0])
    assert found["correlation"]["r"] < 0 < found["noise"] < found["levels"][-1]["sigma"]
    assert [verdict["finding"] for verdict in found["verdicts"]] == ["supported"] * 3
    assert not found["relevance"]["estimate"]

    text = analyze(folder, "--labels", folder / "labels.csv")
    assert f"r = {found['correlation']['r']:.2f}, p" in text
    assert f"Suggested crawl depth: {found['suggested_depth']}" in text
    assert "a1 is higher in .com than in .edu" in text
    assert "Lambda (estimate)" in analyze(folder)


def test_a_focused_crawl_gets_figures_and_the_command_for_a_study(analyze, tmp_path):
    found = analyze(save(tmp_path / "my crawl", chain(), "q"), "--json")
    assert (len(found["points"]), found["verdicts"], found["suggested_depth"]) == (3, [], None)
    command = ["scenthound", "crawl", "--study", url("q"), "--out", "my crawl-study"]
    assert shlex.split(found["study_command"]) == command


def test_a_crawl_is_cut_off_only_for_the_depths_that_it_did_not_finish(analyze, tmp_path):
    folder = save(tmp_path, chain(), "q", order="bfs")
    assert analyze(folder, "--json")["verdicts"]
    deeper = analyze(folder, "--max-depth", 4, "--json")
    assert (deeper["unfetched"], deeper["verdicts"]) == (1, [])
    assert "--max-depth 4" in deeper["study_command"]


def test_any_stored_pages_can_be_sources_and_folders_are_read_as_one(analyze, tmp_path):
    folders = save(tmp_path / "one", chain()[:2], "q"), save(tmp_path / "two", chain()[2:], "q")
    (tmp_path / "sources.txt").write_text(f"{url('a')}\n{url('elsewhere')}\n")
    found = analyze(*folders, "--sources", tmp_path / "sources.txt", "--json")
    assert [(point["source"], point["pages"]) for point in found["points"]] == [(url("a"), 1), (url("a"), 2)]
    assert "Left out 1 of 2 sources: not stored, or without text." in found["notes"]


@pytest.mark.parametrize("records", [[], [record("q", outcome=Outcome.TIMEOUT)], [record("q", "alone")]])
def test_a_crawl_without_points_says_so(analyze, tmp_path, records):
    folder = save(tmp_path, records, "q")
    assert "No points" in analyze(folder)
    found = analyze(folder, "--json")
    assert (found["points"], found["noise"], found["correlation"], found["fit"]) == ([], None, None, None)


def test_mistakes_are_named(analyze, tmp_path):
    folder, other = save(tmp_path / "crawl", chain(), "q"), tmp_path / "other.csv"
    other.write_text("url,label\nhttp://elsewhere.test/,x\n")
    assert "names no page" in analyze(folder, "--sources", other, expect=2)
    assert "labels no URL" in analyze(folder, "--labels", other, expect=2)
    assert "1 or more" in analyze(folder, "--max-depth", 0, expect=2)
    assert "holds no crawl" in analyze(tmp_path, expect=2)
