import base64

import pytest
from standardwebhooks import Webhook

from tests.store.conftest import command, rows  # noqa: F401
from tests.support.servers import Reply

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes, ok").decode()


class Receiver:
    """A webhook that checks signatures with the specification's own library, and keeps an index."""

    def __init__(self, site):
        self.site = site({"*": self.receive})
        self.url = self.site.url("/hook?token=t0ken")
        self.index, self.batches, self.sizes = {}, [], []
        self.refusal = lambda body: None  # in place of taking a batch
        self.answer = lambda: Reply()  # after taking it

    def receive(self, request):
        data = Webhook(SECRET).verify(request.body, dict(request.headers))["data"]
        if reply := self.refusal(request.body):
            return reply
        self.batches.append(data)
        self.sizes.append(len(request.body))
        apply(self.index, data["rows"])
        return self.answer()


def apply(index, differences):
    for row in map(dict, differences):
        if row.pop("op") == "delete":
            index.pop(row["id"], None)
        else:
            index[row["id"]] = row
    return index


@pytest.fixture
def receiver(site, monkeypatch):
    monkeypatch.setenv("SCENTHOUND_WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("no_proxy", "*")
    return Receiver(site)
