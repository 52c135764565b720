"""What a crawl makes of awkward pages, as a user sees it."""

from itertools import pairwise

from scenthound.store.catalogue import Catalogue
from tests.extract.documents import pdf, prose
from tests.support.commands import crawl, exported
from tests.support.servers import Reply, html

STORY = prose(1)


def records(out, web):
    with Catalogue([out]) as catalogue:
        return {record.url.removeprefix(web.origin): record for record in catalogue.records()}


def outcomes(out, web):
    return {path: record.outcome for path, record in records(out, web).items()}


def corpus(out, web):
    return {row["url"].removeprefix(web.origin) for row in exported(out, "--corpus", "--min-relevance", 0)}


def probes(web):
    return [path for path in web.requested() if "no-such-page" in path]


def with_home(pages, *more):
    return {"/": html("Home", prose(0), [*pages, *more]), **pages}


def canonical(target, text):
    return f'<link rel="canonical" href="{target}"><p>{text}'


def test_links_content_types_and_directives(site, tmp_path):
    pages = {
        "/base": f'<!-- <base href="/old/"> {"x" * 5000} --><base href="/real/"><a href="one">1</a>',
        "/hrefs": '<a href="\n /one ">1</a> <a href="http://[your-site]/">?</a> <a href="/t\nwo">2</a>',
        "/moved": '<meta content="0; url=/target" http-equiv="refresh"><p>Moved',
        "/kept": '<noscript><meta http-equiv="refresh" content="0; url=/never"></noscript><p>Kept',
        "/owls.html": Reply(pdf("Owls hunt at night."), headers={"Content-Type": "application/pdf"}),
        "/notes": Reply("Owls nest in barns.", headers={"Content-Type": "text/plain"}),
        "/picture": Reply(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "/private": '<meta name="robots" content="noindex"><p>Secret <a href="/behind">on</a>',
        "/closed": Reply('<a href="/never">no</a>', headers={"X-Robots-Tag": "nofollow"}),
        "/rel": '<a rel="nofollow" href="/never">never</a> <b class="price">12 €</b>',
        "/app": '<div id="root"></div><script src="/app.js"></script>',
        "/deep": "<div>" * 20_000,
    }
    reached = ["/real/one", "/one", "/two", "/target", "/behind"]
    web = site(with_home(pages) | {path: html(path, prose(path)) for path in reached})
    done = crawl(tmp_path, web.url(), "--topic", "owls", "--field", "price=.price", "--render", "never")

    found = records(tmp_path, web)
    assert sorted(web.requested()) == sorted(["/", *pages, *reached])
    assert {path: record.outcome for path, record in found.items() if record.outcome != "stored"} == {
        "/moved": "redirect",
        "/picture": "unsupported-type",
        "/private": "noindex",
        "/app": "empty-shell",
        "/deep": "too-large",
    }
    assert (found["/hrefs"].bad_links, found["/private"].text) == (1, "")
    assert found["/rel"].fields == {"price": "12 €"}
    assert min(found["/owls.html"].cosine, found["/notes"].cosine) > found["/kept"].cosine == 0
    assert "JavaScript" in done.stdout + done.stderr


def test_workers_agree_on_one_original(site, tmp_path, backend):
    def article(sidebar):
        return html("Story", f"{STORY}<div>{sidebar}</div>", ["next"])

    first = site({"/a/story": article(""), "/a/next": html("A", prose(2)), "/a/same": article("")})
    second = site({"/b/story": article(""), "/b/next": html("B", prose(3)), "/b/near": article(prose(4, 10))})
    seeds = [first.url("/a/story"), first.url("/a/same"), second.url("/b/story"), second.url("/b/near")]
    crawl(tmp_path, *seeds, "--workers", 2, *backend)

    with Catalogue([tmp_path]) as catalogue:
        pages = {record.url: record for record in catalogue.records()}
    (original,) = (url for url in seeds if pages[url].outcome == "stored")
    assert all(pages[url].outcome in ("copy", "near-copy") for url in seeds if url != original)
    # The same relative link leads elsewhere from each copy.
    assert corpus(tmp_path, first) == {original.removeprefix(first.origin), "/a/next", second.url("/b/next")}


def test_canonicals_lose_no_page(site, tmp_path):
    pages = {
        "/print": canonical("/story", STORY),
        "/orphan": canonical("/missing", prose(2)),
        "/abroad": canonical("http://elsewhere.invalid/a", prose(3)),
        "/ping": canonical("/pong", prose(4)),
        "/pong": canonical("/ping", prose(4)),
        "/slash/": canonical("/slash", prose(5)),
    }
    more = {"/story": canonical("/story", STORY), "/slash": Reply("", 301, {"Location": "/slash/"})}
    web = site(with_home(pages) | more)
    crawl(tmp_path, web.url())

    page = records(tmp_path, web)["/print"]
    assert (page.outcome, page.copy_of) == ("not-canonical", web.url("/story"))
    kept = corpus(tmp_path, web)
    assert kept - {"/ping", "/pong"} == {"/", "/story", "/orphan", "/abroad", "/slash/"}
    assert len(kept & {"/ping", "/pong"}) == 1


def test_the_canonical_current_or_newest_version_is_the_original_whichever_came_first(site, tmp_path):
    groups = [
        ["/1.9/a", "/1.10/a", "/1.2/a"],
        ["/dev/b", "/v3/b", "/stable/b", "/v4/b"],
        ["/docs/latest/c", "/docs/2.0/c"],
        ["/mirror-of-d", "/d"],
    ]
    paths = [path for group in groups for path in group]
    pages = {
        path: html(f"{path} - Manual", f"{prose(path[-1], 400)} Built for {path}", paths[number + 1 :][:1])
        for number, path in enumerate(paths)
    }
    pages["/mirror-of-d"] = html("D", STORY, ["/d"])
    pages["/d"] = '<link rel="canonical" href="/d">' + pages["/mirror-of-d"]
    web = site(pages)
    crawl(tmp_path, web.url(paths[0]))
    assert [path for path in web.requested() if path not in probes(web)] == paths
    assert corpus(tmp_path, web) == {"/1.10/a", "/stable/b", "/docs/latest/c", "/d"}
    found = records(tmp_path, web)
    assert {found[path].copy_of for path in ("/1.9/a", "/1.2/a")} == {web.url("/1.10/a")}


def apology(handler):
    return html("Oops", f"Sorry, we can't find {handler.path} among our kites. Try the search.", ["deeper/"])


def test_apologies_are_soft_404s_and_the_probe_is_polite(site, tmp_path):
    guide = html("Page not found: a guide", "What to do when a kite shop's page is not found. Ask the owner.")
    web = site(with_home({"/guide": guide}, "/gone", "/old/kite") | {"*": apology})
    crawl(tmp_path, web.url(), "--topic", "kites", "--delay", 0.2, "--workers", 2)

    found = records(tmp_path, web)
    assert outcomes(tmp_path, web) == {
        "/": "stored",
        "/guide": "stored",
        "/gone": "soft-404",
        "/old/kite": "soft-404",
    }
    assert found["/gone"].relevance == found["/old/kite"].relevance == 0
    assert len(probes(web)) == 1
    assert min(b.at - a.at for a, b in pairwise(web.hits)) >= 0.19


def test_the_home_page_as_the_answer_to_everything_is_kept_once(site, tmp_path):
    home = html("Home", STORY, ["real", "x/gone", "y/gone"])
    web = site({"/real": html("Real", prose(2)), "*": home})
    crawl(tmp_path, web.url())
    assert outcomes(tmp_path, web) == {
        "/": "stored",
        "/real": "stored",
        "/x/gone": "soft-404",
        "/y/gone": "soft-404",
    }


def test_a_site_is_probed_only_on_evidence_and_an_honest_one_is_believed(site, tmp_path):
    same = html("Story", STORY)
    quiet = site(with_home({"/a/": same, "/a/index.html": same, "/b": same}))
    honest = site(
        with_home({"/a": html("Lost", "The wreck was not found."), "/b": html("Error 404", "A poem")})
    )
    forbidding = site(with_home({}, "/gone") | {"*": apology})
    forbidding.pages["/robots.txt"] = "User-agent: *\nDisallow: /\nAllow: /$\nAllow: /gone$"
    crawl(tmp_path, quiet.url(), honest.url(), forbidding.url())
    assert [len(probes(web)) for web in (quiet, honest, forbidding)] == [0, 1, 0]
    assert "soft-404" not in outcomes(tmp_path, honest).values()


def test_each_detector_can_be_switched_off(site, tmp_path):
    pages = {"/a": html("Story", STORY), "/b": html("Story", STORY), "/c": canonical("/a", prose(2))}
    for name, outcome in (("copies", "copy"), ("canonical", "not-canonical"), ("soft-404", "soft-404")):
        web = site(
            with_home(pages | {"/gone": html("Not found", "Sorry")}) | {"*": html("Not found", "Sorry")}
        )
        crawl(tmp_path / name, web.url(), "--without", name)
        found = set(outcomes(tmp_path / name, web).values())
        assert found == {"stored", "copy", "not-canonical", "soft-404"} - {outcome}
        assert len(probes(web)) == (name != "soft-404")
