"""Bot checks, waiting rooms, login walls and maintenance pages, and the pages that only look like them."""

import pytest

from scenthound.extract.interstitials import find_interstitial, is_suspect
from scenthound.extract.reading import read_page
from tests.support.interstitials import LOGIN_FORM, MENU, NOINDEX, SAMPLES
from tests.support.servers import Reply, html
from tests.support.webs import prose

URL = "https://example.org/some/page"
PAGES = {
    "an article about bot checks": html(
        "Are you a robot?", f"A CAPTCHA asks you to verify you are human. {prose(1, 200)}"
    )
    + '<div class="g-recaptcha" data-sitekey="demo"></div>',
    "a note about them": html("CAPTCHA", "It checks that you are human.", [f"/{n}" for n in "abcd"]),
    "a login box in the header": f"<header>{LOGIN_FORM}</header><main>Open from 9 to 5.</main>",
    "a login box in a sidebar": f'<div class="sidebar">{LOGIN_FORM}</div><p>Open from 9 to 5.</p>',
    "a login box below an article": html("Bees", prose(2, 100)) + LOGIN_FORM,
    "a login box beside a picture": f"<title>Hive</title><img src=a.jpg><p>Our hive.</p>{LOGIN_FORM}",
    "a contact form": "<h1>Contact</h1><form><textarea></textarea><div class=g-recaptcha></div></form>",
    "a webcam": '<meta http-equiv="refresh" content="30"><h1>Harbour</h1><img src="cam.jpg">',
    "a gauge": '<meta http-equiv="refresh" content="30"><p>The river stands at 2.31 m.</p>',
    "a language switch": f"{MENU}<p>Hi</p><script>document.cookie='l=en'; location='/en'</script>",
    "a short page with noindex": NOINDEX + html("Thanks", "Your order is on its way."),
    "a page on maintenance": html("Bicycle maintenance", "Oil the chain every month."),
    "news of maintenance": MENU + html("Pool", "The pool is closed for maintenance until May."),
    "a coding challenge": '<h1>Challenge 3</h1><div class="challenge">Reverse a list.</div>',
    "a plain refusal": Reply("<title>403 Forbidden</title><h1>Forbidden</h1>", 403),
    "a plain overload": Reply("<h1>Too many requests</h1>", 429, {"Retry-After": 5}),
    "plain text": Reply("Verify you are human.", headers={"Content-Type": "text/plain"}),
}


def outcome_of(reply):
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    headers = {"content-type": "text/html; charset=utf-8"}
    headers |= {name.lower(): str(value) for name, value in reply.headers.items()}
    body = reply.body.encode()
    page = read_page(body, URL, headers) if reply.status < 300 else None
    found = find_interstitial(body, URL, headers, reply.status, page)
    return found and found.outcome


@pytest.mark.parametrize("name", SAMPLES)
def test_an_interstitial_is_known_by_what_it_is(name):
    expected, reply = SAMPLES[name]
    assert outcome_of(reply) == expected


@pytest.mark.parametrize("name", PAGES)
def test_a_page_that_only_looks_like_one_is_a_page(name):
    assert outcome_of(PAGES[name]) is None


@pytest.mark.parametrize("name", ["a puzzle", "a proof of work", "a waiting room", "a firewall's header"])
def test_a_way_past_makes_a_response_suspect_before_it_is_read(name):
    reply = SAMPLES[name][1]
    assert is_suspect(reply.body.encode(), {name.lower(): value for name, value in reply.headers.items()})


def test_prose_about_such_things_is_not_suspect():
    assert not is_suspect(
        html("Safety", "The challenge: refresh your password at this location.").encode(), {}
    )
