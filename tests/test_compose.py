"""docker-compose.yml as Compose itself reads it, with each service's command run as a process.

No container is started. Container paths, the name `redis` and fixed ports are mapped to this machine's
temporary folders and free loopback ports; everything else is as the file has it.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conftest import need
from tests.support.commands import exported
from tests.support.servers import free_port, wait_until
from tests.support.webs import Web, workers_of

ROOT = Path(__file__).parents[1]
TOPIC = "the bee's honey; $HOME"


def services(folder, seeds, *variants):
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    compose = ["docker", "compose"] if plugin else [need("docker-compose")]
    for name in ("docker-compose.yml", *variants):
        compose += ["-f", shutil.copy(ROOT / name, folder)]
    values = {"REDIS_PASSWORD": "s3same", "SCENTHOUND_TOKEN": "t" * 24, "SEEDS": seeds, "DELAY": 0}
    values |= {"CONTACT": "me@a.test", "DELIVER": "/data/pages", "DELIVER_FORMAT": "markdown"}
    values["TOPIC"] = '"' + TOPIC.replace("$", "$$") + '"'
    text = (ROOT / ".env.example").read_text()
    for name, value in values.items():
        text, count = re.subn(f"(?m)^{name}=.*", f"{name}={value}", text)
        assert count == 1
    (folder / ".env").write_text(text)
    command = [*compose, "--profile", "nightly", "config", "--format", "json"]
    done = subprocess.run(
        command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace("$$", "$"))["services"]


class Machine:
    """Runs services as processes."""

    def __init__(self, stack, folder, services):
        self.stack, self.services, self.data = stack, services, folder / "data"
        self.data.mkdir()
        self.redis_port, interface_port = free_port(), free_port()
        self.mapping = {
            "/data": str(self.data),
            "redis:6379": f"127.0.0.1:{self.redis_port}",
            "0.0.0.0": "127.0.0.1",
            "8080": str(interface_port),
        }
        self.entrypoint = json.loads(re.search(r"(?m)^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text())[1])

    def mapped(self, word):
        return re.sub("|".join(map(re.escape, self.mapping)), lambda found: self.mapping[found[0]], word)

    def environment(self, name):
        own = {key: self.mapped(value) for key, value in self.services[name]["environment"].items()}
        return own | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def start(self, name, *first_words):
        words = list(map(self.mapped, self.services[name]["command"]))
        words[1:1] = first_words
        if name == "redis":
            words += ["--bind", "127.0.0.1", "--port", str(self.redis_port)]
        else:
            words = self.entrypoint + words
        process = self.stack.enter_context(subprocess.Popen(words, env=self.environment(name), cwd=self.data))
        self.stack.callback(process.kill)
        return process

    def healthy(self, name):
        form, *words = map(self.mapped, self.services[name]["healthcheck"]["test"])
        if form == "CMD-SHELL":
            words = ["sh", "-c", words[0].replace("redis-cli", f"redis-cli -p {self.redis_port}")]
        return subprocess.run(words, env=self.environment(name), capture_output=True).returncode == 0


@pytest.fixture
def web(site):
    return Web(site, 200, latency=0.1)


def test_redis_is_durable_and_closed_and_the_image_is_not_root(tmp_path):
    found = services(tmp_path, "http://a.test/")
    command = " ".join(found["redis"]["command"])
    assert all(part in command for part in ("--appendonly yes", "noeviction", "--requirepass s3same"))
    published = [
        (name, port["host_ip"]) for name, service in found.items() for port in service.get("ports", ())
    ]
    assert published == [("interface", "127.0.0.1")]
    assert re.search(r"(?m)^USER [1-9]", (ROOT / "Dockerfile").read_text())


def test_the_variant_with_a_browser_changes_only_the_image_and_its_rights(tmp_path):
    plain = services(tmp_path, "http://a.test/")
    variant = services(tmp_path, "http://a.test/", "docker-compose.render.yml")
    for name in ("worker", "nightly"):
        build = variant[name].pop("build")
        assert (build["target"], build["args"]) == ("render", {"EXTRAS": "[render]"})
        assert variant[name].pop("cap_drop") == ["ALL"] and variant[name].pop("security_opt")
        del plain[name]["build"]
    assert variant == plain
    stage = (ROOT / "Dockerfile").read_text().partition(" AS render\n")[2].partition("\nFROM")[0]
    assert "chromium" in stage and re.findall(r"(?m)^USER (.*)", stage)[-1] == "10001"


def test_the_services_run_a_crawl_stop_on_sigterm_and_go_on(tmp_path, web):
    need("redis-server")
    with ExitStack() as stack:
        machine = Machine(stack, tmp_path, services(tmp_path, f"{web.seed} {web.urls[5]}"))
        out = machine.data / "crawl"
        machine.start("redis")
        wait_until(lambda: machine.healthy("redis"))
        interface = machine.start("interface")
        gate = web.sites[1].pages[path := "/" + web.urls[5].rpartition("/")[2]]
        opened = []
        web.sites[1].pages[path] = lambda _: wait_until(lambda: opened, 120) and gate
        workers = [machine.start("worker") for _ in range(4)]
        wait_until(
            lambda: (
                web.count()
                and len(workers_of(out, machine.environment("worker")["SCENTHOUND_REDIS_URL"])) == 4
            )
        )
        assert machine.healthy("worker")
        opened.append(True)
        workers[0].send_signal(signal.SIGTERM)
        assert [worker.wait(120) for worker in workers] == [0] * 4
        assert not machine.healthy("worker")
        assert sorted(row["url"] for row in exported(out)) == sorted(web.urls)
        assert json.loads((out / "manifest.json").read_text())["settings"]["topic"] == TOPIC
        wait_until(lambda: machine.healthy("interface"))

        crawled = sum(len(site.hits) for site in web.sites)
        nightly = machine.start("nightly", "--at-start")
        wait_until(lambda: json.loads((out / "manifest.json").read_text())["run"] != "initial")
        wait_until(lambda: sum(len(site.hits) for site in web.sites) > crawled)
        settings = json.loads((out / "manifest.json").read_text())["settings"]
        assert (settings["deliver"], settings["deliver_format"]) == (str(machine.data / "pages"), "markdown")
        assert all(hit.headers["user-agent"].endswith("; me@a.test)") for hit in web.sites[0].hits)
        for service in (nightly, interface):
            service.send_signal(signal.SIGTERM)
            assert service.wait(60) == 0
