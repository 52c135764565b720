"""Files of answers, as people save and type them."""

import pytest

from scenthound.errors import UsageError
from scenthound.inputs.answers import read_answers

A, B, C = (f"https://example.org/{name}" for name in "abc")


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "answers").write_text(text, encoding)
    return {answer.url: answer.label for answer in read_answers(tmp_path / "answers")}


@pytest.mark.parametrize(
    "text",
    [
        f"url,label\n{A},yes\n{B},no\n{C},\n",
        f"{A} Y\n{B} n\n{C} ?\n",
        f"1\t{A}\n0\t{B}\n",
        f"My review\n\nURL;Relevant?;Notiz\n{A};WAHR;gut\n{B};FALSCH;\n",
        f"url,relevance,label\n{A},0.2,1.0\n{B},0.9,-1\n",
        f"1,{A},On-topic,bees\n2,{B},off topic.,no\n3,{C},,cars\n4,{C},,ships\n",
        f"example.org/a,yes\n{A}#top,Yes\n{B},no\n",
        f'{{"url": "{A}", "label": true}}\n\n{{"url": "{B}", "label": "no", "id": 5}}\n',
        f'```json\n[\n {{"url": "{A}", "label": 1}}, {{"url": "{B}", "label": 0}}, {{"url": "{C}"}}\n]\n```',
    ],
)
def test_forms(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, text, "utf-16") == {A: True, B: False}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"url,label\n{A},yes\n{B},cats\n", "line 3: 'cats' is neither yes nor no"),
        (f"url,relevance\n{A},0.7\n", "line 2: '0.7' is neither"),
        (f"{A},yes\n{B},no\n{A},no\n", "line 1 and line 3 disagree"),
        (f"{A},yes\nnonsense,no\n{B},no\n", "line 2"),
        (f"{A},yes,no\n{B},no,no\n", "several columns"),
        (f"url,label\n{A},\n", "has no answers"),
        (f"{A}\n{B}\n", "a column of URLs and a column of labels"),
        (f'{{"url": "{A}", "label": true}}\n{{"label": true}}\n', "line 2: .*url"),
        (f'[{{"url": "{A}", "label": true, "terms": {{"a": -1}}}}]', "item 1"),
        ("[]", "has no answers"),
    ],
)
def test_mistakes(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, text)
