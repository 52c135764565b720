import pytest

from scenthound.relevance import judge
from tests.store.conftest import command, rows  # noqa: F401 - fixtures


class ScriptedModel:
    """Stands in for the model, so that a test decides what it thinks of each page."""

    def __init__(self):
        self.says, self.calls = {}, []

    def __call__(self, pages, description, semantic_model=None, answers=(), profiles=(), cores=1):
        self.calls.append((description, semantic_model))
        assert not list(profiles)  # it goes by titles
        for page in pages:
            yield judge.Judgment(page.key, self.says.get(page.title, 0.9), {"words": 1.5, "links": -2.0})


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(judge, "judge_pages", scripted := ScriptedModel())
    return scripted
