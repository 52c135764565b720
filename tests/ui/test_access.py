import json

import pytest

from scenthound.errors import UsageError
from scenthound.ui.access import Access, is_same_origin
from tests.contexts.pages import spider_pages, store
from tests.support.commands import scenthound
from tests.ui.serving import serving

TOKEN = "a long enough tökén"


@pytest.mark.parametrize(
    ("address", "names"),
    [("0.0.0.0", []), ("::", []), ("", []), ("box.test", []), ("127.0.0.1", ["box.test"])],
)
def test_other_machines_need_a_token(address, names):
    with pytest.raises(UsageError, match="set a token in SCENTHOUND_TOKEN"):
        Access(address, " ", names)
    assert not Access(address, TOKEN, names).admits("", "")


def test_a_short_token_is_refused():
    with pytest.raises(UsageError, match="too easy to guess"):
        Access("0.0.0.0", "secret")


@pytest.mark.parametrize(
    ("host", "on_loopback", "beyond"),
    [
        ("localhost:8080", True, True),
        ("127.0.0.2", True, True),
        ("[::1]:80", True, True),
        ("192.0.2.7:8080", False, True),
        ("BOX.test:443", False, True),
        ("other.test", False, False),
        ("127.0.0.1.other.test", False, False),
        ("other.test@localhost", False, False),
        ("[", False, False),
        ("", False, False),
    ],
)
def test_host_headers(host, on_loopback, beyond):
    assert Access("127.0.0.1").knows_host(host) is on_loopback
    assert Access("0.0.0.0", TOKEN, ["box.test"]).knows_host(host) is beyond


@pytest.mark.parametrize(
    ("headers", "same"),
    [
        ({"Origin": "http://localhost:80"}, True),
        ({"Sec-Fetch-Site": "same-origin"}, True),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:80"}, False),
        ({"Origin": "http://localhost:81"}, False),
        ({"Origin": "null"}, False),
        ({}, False),
    ],
)
def test_origins(headers, same):
    assert is_same_origin({"Host": "localhost:80"} | headers) is same


def test_a_token_guards_every_page_but_the_health_check(tmp_path):
    token = "a-long-enough-token"
    with serving(tmp_path / "later", "--wait", token=token) as client:
        assert client.get("/healthz").status == client.get("/static/style.css").status == 200
        for path in ("/", "/live.json", "/harvest.svg", "/more/x/", "/nowhere"):
            assert client.get(path, {"Authorization": "Bearer wrong"}).status == 401
        assert client.post("/pause").status == client.post("/sign-in", token="wrong").status == 401

        signed_in = client.post("/sign-in", token=token, onward="/search?q=a")
        assert signed_in.headers["Location"] == "/search?q=a"
        assert token not in signed_in.headers["Set-Cookie"]
        assert "HttpOnly" in signed_in.headers["Set-Cookie"]
        assert client.post("/sign-in", token=token, onward="//other.test/").headers["Location"] == "/"
        cookie = {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}
        assert "There is no crawl here yet" in client.get("/", cookie).text

        store(tmp_path / "later", spider_pages(1))
        answer = client.get("/category.json", {"Authorization": f"Bearer {token}"}, name="Nature")
        assert json.loads(answer.text)["name"] == "Nature"


def test_the_command_names_what_is_wrong(tmp_path, site):
    (tmp_path / "notes.txt").write_text("Only an empty folder is one to start a crawl in.")
    assert "holds no crawl" in scenthound("serve", tmp_path, expect=2).stderr
    store(tmp_path, {})
    assert "SCENTHOUND_TOKEN" in scenthound("serve", tmp_path, "--allow-host", "box.test", expect=2).stderr
    assert "in use" in scenthound("serve", tmp_path, "--port", site().server.server_port, expect=1).stderr
