"""Run the Scrapy projects that stand for users' own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECTS = Path(__file__).parents[1] / "addon" / "projects"


class Scrapy(subprocess.Popen):
    def __init__(self, cwd, project, spider, *words, env=(), **settings):
        command = [sys.executable, "-m", "scrapy", "crawl", spider, *map(str, words)]
        settings = {"TELNETCONSOLE_ENABLED": 0, "REMOTE_CONTROL_ENABLED": 0} | settings
        command += [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
        env = (
            os.environ
            | {"PYTHONPATH": str(PROJECTS), "SCRAPY_SETTINGS_MODULE": f"{project}.settings"}
            | dict(env)
        )
        descriptor, self.log = tempfile.mkstemp(dir=cwd)
        super().__init__(command, cwd=cwd, env=env, stdout=descriptor, stderr=descriptor)
        os.close(descriptor)

    def output(self):
        return Path(self.log).read_text()

    def ended(self, expect=0):
        assert self.wait(150) == expect, self.output()
        assert expect or "ERROR" not in self.output(), self.output()
        return self.output()


def lines(*paths):
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def only_error(output):
    [line] = [line for line in output.splitlines() if "] ERROR: " in line]
    assert "Traceback" not in output
    return line
