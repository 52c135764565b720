import os
import re
import shutil
import sys
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.support.servers import RedisServer, Site

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ.pop("SCENTHOUND_REDIS_URL", None)
os.environ["SCENTHOUND_RETRY_FOR"] = "1"  # every wait after a failure is a sixtieth of its usual length
# As the command does. Idle threads would spin in every process that imports NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

needs_gensim = pytest.mark.skipif(sys.version_info >= (3, 14), reason="gensim has no wheel for this Python")


#: Starting a process is what takes a test's time.
STARTS = re.compile(
    r"\b(crawl|scenthound|started|night|scrapy|Popen|subprocess\.run|sync_playwright|chromium)\("
)


def pytest_collection_modifyitems(config, items):
    """Among several processes, begin with the longest files, so that none is left to run alone at the end."""
    if hasattr(config, "workerinput"):
        starts = {path: len(STARTS.findall(path.read_text())) for path in {item.path for item in items}}
        items.sort(key=lambda item: -starts[item.path])


def need(program):
    """The program's path. Without it the test is skipped, except in CI."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on PATH")
    return path


@pytest.fixture
def site():
    """Makes loopback sites, each on a port of its own and so a host of its own."""
    sites = []

    def make(pages=None, **keywords):
        sites.append(Site(pages, **keywords))
        return sites[-1]

    yield make
    for made in sites:
        made.close()


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """A Redis that tests share: give each crawl a name of its own."""
    need("redis-server")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server.url
    server.kill()


@pytest.fixture
def own_redis(tmp_path_factory):
    """Makes Redis servers that a test may kill, fill or empty."""
    need("redis-server")
    servers = []

    def make(*arguments):
        servers.append(RedisServer(tmp_path_factory.mktemp("redis"), *arguments))
        return servers[-1]

    yield make
    for server in servers:
        server.kill()


@pytest.fixture(params=["sqlite", "redis"])
def backend(request):
    """The command-line words that choose each back end in turn."""
    if request.param == "sqlite":
        return []
    return ["--redis", request.getfixturevalue("redis_url"), "--name", uuid.uuid4().hex]
