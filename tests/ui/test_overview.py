"""The live page, the report and `status` say the same as the terminal, and as each other."""

import json
import re
from html import unescape

import scenthound
from scenthound.api.overview import read_overview
from scenthound.cli.main import main
from tests.nightly.test_nights import night
from tests.support.commands import crawl
from tests.support.servers import Reply, html
from tests.support.webs import prose
from tests.ui.serving import serving


def text_of(markup):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup)).split())


def everywhere(folder, client, capsys):
    """What `status`, the report and the live page show."""
    assert main(["report", str(folder), "--plots=none"]) == 0
    capsys.readouterr()
    assert main(["status", str(folder)]) == 0
    report = (folder / "report.html").read_text()
    return capsys.readouterr().out, text_of(report), text_of(client.get("/live").text)


def test_a_night_on_which_revisits_fail(site, tmp_path, backend, capsys):
    paths = [f"/{number}" for number in range(14)]
    web = site({path: html("Honey bees", f"honey bees {prose(path)}", paths) for path in paths})
    crawl(tmp_path, web.url("/0"), "--topic", "honey bees", "--max-pages", 13, *backend)
    relevant = len(list(scenthound.open(tmp_path).corpus()))
    assert relevant > 5
    with serving(tmp_path) as client:
        for text in everywhere(tmp_path, client, capsys):
            assert re.search(
                r"Finished at [\d :-]+ UTC, after [\d.]+ s: the budget of 13 pages is spent", text
            )

        assert client.fetch(web.url(next(iter(set(paths) - set(web.requested())))))["stored"]
        assert client.json("/live")["figures"]["nights"][0]["new"] == 13
        relevant = len(list(scenthound.open(tmp_path).corpus()))

        web.pages = dict.fromkeys(paths, Reply("broken", 500))
        summary = json.loads(night(tmp_path, 30, "--json", "--max-pages", 50, expect=1).stdout)
        status, live = scenthound.open(tmp_path).status(), client.json("/live")
        assert status["state"] == live["state"] == "finished"
        assert (status["relevant"], live["figures"]["relevant"]) == (relevant, relevant)
        assert status["relevant_in_run"] == 0
        assert live["figures"]["nights"][0]["failed"] == summary["failed"] == 14
        (waiting,) = live["waiting"]
        assert (waiting["outcome"], waiting["count"]) == ("server-error", 14)
        assert {example["url"] for example in waiting["examples"]} == set(map(web.url, paths))
        assert all("500" in example["detail"] for example in waiting["examples"])
        for text in everywhere(tmp_path, client, capsys):
            assert summary["reason"] in text
            assert summary["failure"][1:] in text
            assert web.url("/") in text
            assert "None so far" not in text
            assert "No request failed" not in text


def test_a_run_that_is_out_of_time_or_fetches_nothing(site, tmp_path):
    web = site({"/": html("Home", prose(1), ["/a"]), "/a": html("A", prose(2))})
    crawl(tmp_path / "late", web.url(), "--delay", 100, "--max-time", 0.5)
    late = read_overview([tmp_path / "late"])
    assert (late.state, late.ending.reason) == ("interrupted", "--max-time is up")

    crawl(tmp_path / "lost", web.url("/missing"), expect=1)
    lost = read_overview([tmp_path / "lost"])
    assert lost.ending.failure.startswith(f"no page could be fetched: {web.url('/missing')}: not-found")
    assert [(group.outcome, group.count) for group in lost.failures] == [("not-found", 1)]

    scenthound.open(tmp_path / "lost").seed(web.url())
    assert read_overview([tmp_path / "lost"]).words.endswith("more URLs have been queued since.")

    (tmp_path / "lost" / "frontier.sqlite").unlink()
    gone = read_overview([tmp_path / "lost"])
    assert (gone.state, gone.failed) == ("unknown", 1)
