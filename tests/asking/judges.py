"""A chat-completions server on loopback, and a small web for it to judge."""

import json
import re

from tests.support.servers import Reply, html
from tests.support.webs import prose

ROUTE = "/v1/chat/completions"


def completion(content, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return Reply(json.dumps({"choices": [choice]}), headers={"Content-Type": "application/json"})


def error(status, content, **headers):
    return Reply(json.dumps(content), status, {"Content-Type": "application/json", **headers})


def by_url(url):
    return completion("Yes." if "/hive" in url else "No.")


class Server:
    """`reply` is given the first URL of each question. A call that names no page is answered with yes."""

    def __init__(self, site, reply=by_url):
        self.reply, self.asked, self.bodies = reply, [], []
        self.site = site({ROUTE: self._answer})
        self.url = self.site.url("/v1")

    def _answer(self, request):
        self.bodies.append(body := json.loads(request.body))
        if not (url := re.search(r"http://\S+", body["messages"][-1]["content"])):
            return completion("yes")
        self.asked.append(url[0])
        return self.reply(url[0])

    def words(self, budget):
        return ["--judge", self.url, "--judge-model", "small", "--judge-budget", budget]


def honey_web(site, pages=40, **more):
    """Pages on hives and on cakes, which all speak of honey. Only a judge can tell which are wanted."""
    kinds = {"hive": "hive queen comb swarm drone", "cake": "cake flour oven sugar butter"}
    paths = [f"/{kind}/{prose(number, 1)}" for number in range(pages // 2) for kind in kinds]
    made = {
        path: html(f"Honey {path[1:5]} {path[6:]}", f"honey {kinds[path[1:5]]} " * 4 + prose(path))
        for path in paths
    }
    return site({"/": html("Index", prose("index"), [*paths, *more]), **made, **more})
