import pytest

from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.web.scope import Scope
from scenthound.web.urls import URL_LIMIT, link_to


def followed(seed, urls, **options):
    scope = Scope(Options(**options))
    scope.widen(seed)
    return [url for url in urls if scope.refusal(link_to(url)) is None]


def test_a_site_is_a_host_with_or_without_www():
    inside = ["https://a.test/", "http://www.a.test/x"]
    outside = ["http://a.test:81/", "http://b.a.test/", "http://a.test.b.test/", "http://a.test@b.test/"]
    assert followed("http://www.a.test/docs/", inside + outside, scope="site") == inside


@pytest.mark.parametrize("path", ["/docs/3.1", "/docs/3.1/", "/docs/3.1/index.html?from=/a/b"])
def test_a_path_is_the_seeds_folder(path):
    inside = ["http://a.test/docs/3.1", "https://a.test/%64ocs/3.1/a/b?c"]
    outside = ["http://a.test/docs/", "http://a.test/docs/3.10/", "http://a.test/docs/3.1/../x"]
    assert followed(f"http://a.test{path}", inside + outside, scope="path") == inside


def test_deny_beats_allow():
    urls = ["http://b.test/bücher/1", "http://b.test/bücher/1.zip", "http://b.test/other"]
    assert followed("http://a.test/", urls, scope="any", allow=["/bücher/"], deny=[r"\.zip$"]) == urls[:1]


def test_a_url_past_the_limit():
    url = "http://a.test/".ljust(URL_LIMIT, "x")
    scope = Scope(Options(scope="any"))
    assert [scope.refusal(link_to(one)) for one in (url, url + "x")] == [None, Outcome.URL_TOO_LONG]


def test_a_refused_link_is_followed_once_a_seed_has_widened_the_scope():
    scope, link = Scope(Options(scope="path")), link_to("http://a.test/blog/1")
    scope.widen("http://a.test/docs/")
    assert scope.refusal(link) is Outcome.OUT_OF_SCOPE
    scope.widen("http://a.test/blog/")
    assert scope.refusal(link) is None
