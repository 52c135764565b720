import uuid

import pytest

from scenthound.frontier.connect import connect
from tests.frontier.deployments import Sentinel


@pytest.fixture(params=["sqlite", "redis"])
def place(request, tmp_path):
    """The arguments of `connect` for a new crawl, on each back end in turn."""
    if request.param == "sqlite":
        return {"path": tmp_path / "frontier.sqlite"}
    return {"redis": request.getfixturevalue("redis_url"), "name": uuid.uuid4().hex}


@pytest.fixture
def attach():
    """Makes frontiers that are not opened yet, and closes them afterwards."""
    made = []

    def make(**place):
        made.append(connect(**place))
        return made[-1]

    yield make
    for frontier in made:
        frontier.close()


@pytest.fixture
def frontier(attach, place):
    frontier = attach(**place)
    frontier.open("crawl")
    frontier.begin_run("first", 1_000_000)
    return frontier


@pytest.fixture
def sentinel(tmp_path_factory):
    """Makes a Sentinel that watches a master as the service "main"."""
    made = []

    def make(master, *lines):
        made.append(Sentinel(tmp_path_factory.mktemp("sentinel"), master, *lines))
        return made[-1]

    yield make
    for server in made:
        server.kill()
