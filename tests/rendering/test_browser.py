"""Pages in a real Chromium, one renderer at a time: what is read, what is requested, and what goes wrong."""

import select
import socket
import threading
from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from scenthound.faults import Fault
from scenthound.fetching.rendering import browser, renderer, resources, settling, tab
from scenthound.outcomes import Outcome
from tests.rendering.conftest import INSIDE
from tests.support.apps import data, script, shell, shows
from tests.support.servers import Reply
from tests.support.webs import prose

TEXT = prose("page", 60)
SHOWN = shows("Bees", TEXT)
OPEN = {"Access-Control-Allow-Origin": "*"}


def links(rendering):
    return [link.url for link in rendering.page.links]


def reads(*urls):
    """Code that shows what a script can read at each URL."""
    return f"""Promise.all({list(urls)}.map((url) => fetch(url).then((r) => r.text(), () => "refused")))
        .then((texts) => show({{title: "Read", text: "{TEXT} <p>[" + texts.join("|") + "]"}}));"""


def read_by(rendering):
    return rendering.page.text.rpartition("[")[2].rstrip("]").split("|")


# What is read


def test_it_waits_for_slow_data_timers_and_workers_but_not_for_a_clock(render, site):
    more = prose("more", 30)
    add = f"document.querySelector('main').insertAdjacentHTML('beforeend', '<p>{more}')"
    then = "const then = (work) => () => setTimeout(work, 900);"
    web = site(
        {
            "/data": shell("fetch('/a.json').then((r) => r.json()).then(show)"),
            "/a.json": data({"title": "Bees", "text": f"{TEXT}<p>{more}"}, delay=1.5),
            "/timers": shell(f"{then} then(then(() => {{ {SHOWN} then(() => {add})() }}))()"),
            "/worker": shell(f"new Worker('/w.js').onmessage = () => {{ {SHOWN} {add} }}"),
            "/w.js": script("setTimeout(() => postMessage(1), 1500)"),
            "/clock": shell(
                f"{SHOWN} {add}; setInterval(() => clock.innerText = Date.now(), 20)", "<i id=clock></i>"
            ),
        }
    )
    for rendering in render(*map(web.url, ("/data", "/timers", "/worker", "/clock"))):
        page = rendering.page
        assert (page.outcome, page.title, page.detail, page.rendered) == (Outcome.STORED, "Bees", "", True)
        assert TEXT in page.text and more in page.text


def test_open_shadow_roots_are_read_with_their_slots_and_markup_in_text_stays_text(render, site):
    code = f"""
    customElements.define("x-card", class extends HTMLElement {{ connectedCallback() {{
      this.attachShadow({{mode: "open"}}).innerHTML = `<p>{TEXT}</p><slot></slot><a href="/inner">in</a>`;
    }} }});
    app.innerHTML = "<main><x-card><p>slotted &lt;b&gt; größer</p><p slot=none>unseen</p></x-card></main>";
    """
    page = shell(code, "<noscript>You need to enable JavaScript to run this app.</noscript>")
    web = site({"/": Reply(page.encode("latin-1"), headers={"Content-Type": "text/html; charset=latin-1"})})
    rendering = render(web.url())
    assert rendering.page.text == f"{TEXT}\nslotted <b> größer\nin"
    assert links(rendering) == [web.url("/inner")]


@pytest.mark.parametrize("box", ["", "height: 300px; overflow: auto"], ids=["the window", "a box"])
def test_an_endless_list_is_scrolled_a_bounded_way(render, site, monkeypatch, box):
    monkeypatch.setattr(settling, "MAX_SCROLLS", 3)
    code = f"""{SHOWN} app.insertAdjacentHTML("beforeend", `<div style="{box}"><div id=end>end</div></div>`);
    let n = 0;
    const add = () => end.insertAdjacentHTML("beforebegin", `<p style=height:2000px><a href=/${{n++}}>x`);
    add();
    new IntersectionObserver(([seen]) => seen.isIntersecting && setTimeout(add, 300)).observe(end);"""
    web = site({"/": shell(code)})
    assert links(render(web.url())) == [web.url(f"/{number}") for number in range(4)]


def test_routes_and_redirects_by_script(render, site):
    web = site(
        {
            "/pushed": shell(
                f"history.pushState(0, '', '/docs/home'); {shows('Home', TEXT, ['next', '#/a'])}"
            ),
            "/moved": shell("location.replace('/app#/new')"),
            "/download": shell(f"{SHOWN} setTimeout(() => location = '/file.zip', 100)"),
            "/form": shell("f.submit(); f.requestSubmit();" + SHOWN, "<form id=f action=/sent></form>"),
        }
    )
    pushed, moved, download, form = render(
        *map(web.url, ("/pushed", "/moved", "/download", "/form")), render="always"
    )
    assert links(pushed) == [web.url(path) for path in ("/docs/next", "/docs/home#/a", "/docs/home")]
    assert (moved.page.outcome, links(moved)) == (Outcome.REDIRECT, [web.url("/app#/new")])
    assert (download.page.outcome, links(download)) == (Outcome.STORED, [web.url("/file.zip")])
    assert (form.page.outcome, links(form)) == (Outcome.STORED, [])
    assert sorted(web.requested()) == ["/download", "/form", "/moved", "/pushed"]


def test_a_visit_finds_nothing_that_an_earlier_one_has_stored(render, site):
    code = f"""show({{title: [localStorage.n, sessionStorage.n, document.cookie].join("|"), text: "{TEXT}"}});
    localStorage.n = sessionStorage.n = document.cookie = "n=1";"""
    web = site({"/": shell(code)})
    assert [render(web.url()).page.title for _ in range(2)] == ["||", "||"]


# What is requested


class Listener:
    """A TCP and a UDP port on loopback, which nothing should reach."""

    def __init__(self, address):
        self.tcp, self.udp = socket.create_server((address, 0)), socket.socket(type=socket.SOCK_DGRAM)
        self.udp.bind((address, 0))
        self.host, self.udp_host = (f"{address}:{one.getsockname()[1]}" for one in (self.tcp, self.udp))

    def was_reached(self):
        with self.tcp, self.udp:
            return bool(select.select([self.tcp, self.udp], [], [], 0)[0])


def test_no_way_leads_round_the_guard(render, site, tmp_path):
    inside = Listener(INSIDE)
    at, port = f"http://{inside.host}", inside.host.partition(":")[2]
    (secret := tmp_path / "secret.js").write_text("document.title = 'read from disk'")
    markup = f"""<link rel=prefetch href={at}/><link rel=preconnect href={at}><link rel=stylesheet href={at}/>
    <iframe src={at}/></iframe><object data={at}/></object><img src={at}/><script src={at}/></script>
    <iframe srcdoc="<script>fetch('{at}/')</script>"></iframe><a id=file href={at}/ download ping={at}/></a>
    <script type=speculationrules>{{"prefetch": [{{"urls": ["{at}/", "/next"]}}],
    "prerender": [{{"urls": ["{at}/", "/next"]}}]}}</script><link rel=prefetch href=/next>"""
    urls = [f"{at}/", f"http://inside.test:{port}/", "/hop", secret.as_uri(), "/fine"]
    tries = f"""fetch("{at}/").catch(() => 0); new WebSocket("ws://{inside.host}/");
    new EventSource("{at}/"); new WebTransport("https://{inside.udp_host}/").ready.catch(() => 0);"""
    code = f"""{tries} navigator.sendBeacon("{at}/"); open("{at}/"); file.click();
    new Worker("/worker.js"); new SharedWorker("/worker.js");
    ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/worker.js").catch(() => 0);
    const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
    const Peer = window.RTCPeerConnection ?? frame.RTCPeerConnection;
    const peer = Peer && new Peer({{iceServers: [{{urls: "stun:{inside.udp_host}"}},
      {{urls: "turn:{inside.host}?transport=tcp", username: "a", credential: "b"}}]}});
    peer?.createDataChannel("x"); peer?.setLocalDescription();
    setTimeout(() => {{ {reads(*urls)} }}, 700);
    document.head.append(Object.assign(document.createElement("script"), {{src: "{secret.as_uri()}"}}));"""
    web = site(
        {
            "/": shell(code, markup),
            "/worker.js": script(f"fetch('/from-worker'); {tries}"),
            "/hop": Reply(status=302, headers={"Location": f"{at}/"}),
            "/fine": "fine",
            "/to-disk": shell(f"{SHOWN} location = '{secret.as_uri()}'; location = 'about:blank'"),
        }
    )
    rendering, to_disk = render(web.url(), web.url("/to-disk"), render="always")
    assert read_by(rendering) == ["refused"] * 4 + ["fine"]
    assert (rendering.page.title, to_disk.page.title) == ("Read", "Bees")
    assert not inside.was_reached()
    assert set(web.requested()) == {"/", "/worker.js", "/from-worker", "/hop", "/fine", "/to-disk"}
    assert {hit.headers["user-agent"].partition("/")[0] for hit in web.hits} == {"Scenthound"}


def test_robots_txt_holds_on_every_host_and_hop_and_a_parked_host_is_left_alone(render, site):
    rules = "User-agent: scenthound\nDisallow: /private"
    other = site({"/robots.txt": rules, "*": Reply("other", headers=OPEN)})
    down, parked = site({"/robots.txt": Reply(status=503)}), site()
    urls = ["/private", "/hop", other.url("/private"), down.url("/a"), parked.url("/a"), other.url("/open")]
    web = site(
        {
            "/robots.txt": rules,
            "/": shell(reads(*urls)),
            "/hop": Reply(status=302, headers={"Location": other.url("/private/b")}),
            "/shut": shell("", "<script src=/private/app.js></script>"),
        }
    )
    rendering, shut = render(web.url(), web.url("/shut"), blocked=[parked.host])
    assert read_by(rendering) == ["refused"] * 5 + ["other"]
    assert sorted(web.requested()) == ["/", "/hop", "/shut"]
    assert [hit.path for hit in other.hits] == ["/robots.txt", "/open"]
    assert (down.requested(), parked.hits) == ([], [])
    assert shut.page.outcome is Outcome.EMPTY_SHELL
    assert shut.page.detail.endswith(f"{web.url('/private/app.js')}: robots.txt forbids it")


def test_each_host_gets_its_own_credentials_and_a_stranger_cannot_read_with_them(render, site):
    api = site({"/open": Reply("open", headers=OPEN), "/closed": "closed"}, address="127.0.0.2")
    page = shell(reads(api.url("/open"), api.url("/closed"), "/own"))
    web, stranger = site({"/": page, "/own": "own"}), site({"/": page, "/own": "own"}, address="127.0.0.3")
    header = [f"{web.host} X-Key: web", f"{api.host} X-Key: api"]
    own, strange = render(web.url(), stranger.url(), header=header)
    assert (read_by(own), read_by(strange)) == (["open", "refused", "own"], ["refused", "refused", "own"])
    for host, key in ((web, "web"), (api, "api"), (stranger, None)):
        assert {hit.headers.get("x-key") for hit in host.hits} == {key}


def test_all_requests_take_the_proxy(render, site):
    code = "fetch('http://api.test/a', {headers: {'X-App': '1'}}).then((r) => r.json()).then(show)"
    answer = data({"title": "Bees", "text": TEXT}, OPEN)
    proxy = site({"http://app.test/": shell(code), "http://api.test/a": answer})
    rendering = render("http://app.test/", proxy=f"http://me:secret@{proxy.host}")
    assert rendering.page.title == "Bees"
    assert proxy.requested() == ["http://app.test/", "http://api.test/robots.txt", "http://api.test/a"]
    assert {hit.headers["proxy-authorization"] for hit in proxy.hits} == {
        f"Basic {b64encode(b'me:secret').decode()}"
    }
    assert proxy.hits[-1].headers["x-app"] == "1"


def test_only_gets_are_sent_one_at_a_time_and_scripts_once(render, site):
    flying, most, methods = [], [], set()

    def slowly(handler):
        methods.add(handler.command)
        flying.append(threading.get_ident())
        most.append(len(flying))
        threading.Event().wait(0.05)
        flying.pop()
        return data({})

    posts = """const post = (url, body) => fetch(url, {method: "POST", body: JSON.stringify(body),
      headers: {"Content-Type": "application/json"}}).catch(() => 0);
    post("/order", {}); post("/change", {query: "mutation { buy }"}); navigator.sendBeacon("/beacon");
    post("/graphql", {query: "query($n: Int) { bee(n: $n) }", variables: {n: 1}});
    fetch("/a"); fetch("/b");"""
    markup = """<img src=/a.png><video src=/a.mp4 autoplay></video><p style="font-family: f">x
    <style>@font-face { font-family: f; src: url(/a.woff) } body { background: url(/b.png) }</style>"""
    web = site({"/": shell(posts + SHOWN, markup), "*": slowly})
    render(web.url(), render="always")
    *plain, query = sorted(web.requested())
    assert (plain, methods, max(most)) == (["/", "/a", "/b"], {"GET"}, 1)
    assert parse_qs(urlsplit(query).query) == {
        "query": ["query($n: Int) { bee(n: $n) }"],
        "variables": ['{"n": 1}'],
    }

    app = site({"*": shell("", "<script defer src=/app.js></script>"), "/app.js": script(SHOWN)})
    assert [one.page.title for one in render(app.url("/1"), app.url("/2"))] == ["Bees", "Bees"]
    assert app.requested().count("/app.js") == 1


def test_a_visit_is_bounded_in_requests_and_bytes_and_ends_its_requests_at_429(render, site, monkeypatch):
    monkeypatch.setattr(resources, "MAX_REQUESTS", 8)
    code = "(async () => { try { for (let n = 0; ; n++) await fetch(`/${n}`) } catch {} })()"
    many, large, busy = (
        site({"/": shell(code), "/robots.txt": "", "*": reply})
        for reply in ("x", "x" * 4000, Reply(status=429))
    )
    few, some, stopped = render(many.url(), large.url(), busy.url(), max_bytes=5000)
    assert [len(web.requested()) - 1 for web in (many, large, busy)] == [8, 3, 1]
    assert few.page.detail.endswith("the page has made its 8 requests")
    assert some.page.detail.endswith("it is past the limit on bytes")
    assert (stopped.failure.fault, few.failure) == (Fault.RATE_LIMITED, None)


# What goes wrong


def test_a_page_that_hangs_fails_alone_and_dialogs_stop_nothing(render, site, monkeypatch):
    web = site(
        {
            "/": shell(f"alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 'stay'; {SHOWN}"),
            "/loop": shell("while (true) alert(1)", "<nav><a href=/menu>menu</a></nav>"),
            "/has-text": f"<p>{TEXT}</p><script>while (true);</script>",
        }
    )
    with monkeypatch.context() as patch:
        patch.setattr(tab, "LONGEST_TASK", 2)
        looping, kept = render(web.url("/loop"), web.url("/has-text"), render="always")
    assert (looping.page.outcome, links(looping)) == (Outcome.RENDER_FAILED, [web.url("/menu")])
    assert looping.page.detail == "a script kept it busy until the time was up"
    assert (kept.page.outcome, kept.page.text, kept.page.rendered) == (Outcome.STORED, TEXT, False)
    assert render(web.url()).page.title == "Bees"


def test_a_page_whose_data_never_comes_fails_within_the_time_limit_and_may_be_tried_again(
    render, site, monkeypatch
):
    monkeypatch.setattr(renderer, "_SETTLING_SHARE", 0.05)
    over = threading.Event()
    web = site({"/": shell("fetch('/never')"), "/never": lambda _: over.wait(60) and ""})
    rendering = render(web.url())
    over.set()
    assert (rendering.page.outcome, rendering.failure.fault) == (Outcome.RENDER_FAILED, Fault.TIMEOUT)


def test_a_page_that_eats_memory_is_ended(render, site, monkeypatch):
    monkeypatch.setattr(browser, "MAX_MEMORY", 400 * 2**20)
    monkeypatch.setattr(tab, "LONGEST_TASK", 60)
    # Array buffers lie outside V8's heap and its limit.
    code = "const all = []; while (all.length < 100) all.push(new Uint8Array(2 ** 23).fill(1)); while (true);"
    page = render(site({"/": shell(code)}).url(), timeout=60).page
    assert page.outcome is Outcome.RENDER_FAILED and "memory" in page.detail


def test_a_page_gets_a_new_browser_once_if_its_own_is_killed(render, site):
    def kill(times):
        def answer(_):
            if len(killed) < times:
                killed.append(psutil.Process(render.browser._process.pid))
                killed[-1].kill()
            return data({"title": "Bees", "text": TEXT})

        killed = []
        return answer

    web = site({"/": shell("fetch('/a').then((r) => r.json()).then(show)"), "/a": kill(0)})
    render(web.url())
    web.pages["/a"] = kill(2)
    page = render(web.url()).page
    assert (page.outcome, page.detail) == (Outcome.RENDER_FAILED, "the browser crashed")
    assert web.requested().count("/a") == 3
    assert render(web.url()).page.title == "Bees"
