import json

import pytest

from scenthound.cli.main import main


@pytest.fixture
def command(capfd):
    """Runs a command in this process, and gives what it printed."""

    def run(*words, expect=0):
        exit_code = main(list(map(str, words)))
        printed = capfd.readouterr()
        assert exit_code == expect, printed.err
        return printed.err if expect else printed.out

    return run


@pytest.fixture
def rows(command):
    return lambda *words: [json.loads(line) for line in command("export", *words).splitlines()]
