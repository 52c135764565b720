import pytest

from tests.support.projects import Scrapy


@pytest.fixture
def scrapy(tmp_path):
    processes = []

    def start(*words, **keywords):
        processes.append(Scrapy(tmp_path, *words, **keywords))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
