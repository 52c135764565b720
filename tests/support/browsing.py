"""A real browser for our own pages, which must stay on their server and have nothing to complain of."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.conftest import need

#: Without these, Chromium calls on its makers' hosts.
OFFLINE = [
    "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.*, EXCLUDE *.localhost",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=need("chromium"), args=[*OFFLINE, "--disable-gpu"]
        )
        expect.set_options(timeout=90_000)
        yield browser
        browser.close()


@contextmanager
def tab(browser, client, **options):
    """A page whose paths are the server's."""
    context = browser.new_context(base_url=client.origin, **options)
    context.set_default_timeout(90_000)
    requested, complaints = [], []
    context.on("request", lambda request: requested.append(request.url))
    context.on("weberror", lambda error: complaints.append(error.error))
    context.on("console", lambda message: "status of 400" in message.text or complaints.append(message.text))
    yield context.new_page()
    context.close()
    assert [url for url in requested if not url.startswith(client.origin)] == []
    assert complaints == []
