"""What users install, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import need
from tests.support.webs import Web

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SOURCES = ["scenthound", "crawler", "spiders", "pipelines", "middlewares"]


def pins(name):
    lines = (re.sub(r"\s*#.*", "", line) for line in (ROOT / name).read_text().splitlines())
    found = {}
    for requirement in map(Requirement, filter(None, lines)):
        [pin] = requirement.specifier
        assert pin.operator == "==", requirement
        if not requirement.marker or requirement.marker.evaluate():
            found[canonicalize_name(requirement.name)] = pin.version
    return found


def assert_pinned(wanted, pinned, extra=""):
    for requirement in map(Requirement, wanted):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier, requirement


def test_the_pins_satisfy_pyproject_and_leave_nothing_unpinned():
    run, dev = pins("requirements.txt"), pins("requirements-dev.txt")
    assert_pinned(PROJECT["dependencies"], run)
    for extra in PROJECT["optional-dependencies"].values():
        assert_pinned(extra, dev)
    assert run.items() <= dev.items()
    for name, version in run.items():
        if metadata.version(name) == version:
            assert_pinned(metadata.requires(name) or (), run)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The project's files as they are now, with nothing that was built or ignored."""
    folder = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "scrapy.cfg", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def run(*command, **keywords):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
    [built] = tmp_path.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(built).namelist() if "dist-info" not in name} == {
        "scenthound"
    }
    return built


def git_url(source, tmp_path):
    git = [need("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@a.test"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "All of it")
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_crawls_from_an_empty_folder(package, source, site, tmp_path):
    prefix, empty = tmp_path / "environment", tmp_path / "empty"
    venv.create(prefix, symlinks=True)
    [packages] = prefix.glob("lib/*/site-packages")
    # It borrows the dependencies from here. Paths added this way do not bring in our editable install.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python, program = prefix / "bin" / "python", prefix / "bin" / "scenthound"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, package(source, tmp_path))
    empty.mkdir()
    where = {"cwd": empty, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    assert str(packages) in run(python, "-c", "import scenthound.spiders as s; print(s.__file__)", **where)
    web = Web(site, 10)
    run(program, *web.command("crawl"), **where)
    assert run(program, "export", "crawl", **where).count("\n") == 10
    data = {
        path.relative_to(ROOT)
        for path in (ROOT / "scenthound").rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert not [path for path in data if not (packages / path).exists()]
