import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.errors import UsageError
from scenthound.inputs.labels import read_labels
from scenthound.web.urls import locate

A, B = locate("http://a.test/a").key, locate("http://a.test/b").key


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_labels(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "rows",
    [
        "url,label|@a,café|@a,big cats|@b,café",
        "@a,café|@a#top,big cats|@b?utm_source=x,Café.|@c,",
        "Labels of May|;;|Label ;Checked;URL|café;yes;@a|big cats;no;@a|café;;@b|;;|Total;3;",
        "Seite\tThema|@a\t café |@a\tbig\xa0cats|Seite\tThema|@b\tcafé",
        "@a café|@a   big cats|@b café",
    ],
)
def test_every_ordinary_form_gives_the_same_labels(read, rows, encoding):
    text = rows.replace("|", "\r\n").replace("@", "http://a.test/")
    assert read(text, encoding) == {A: {"café", "big cats"}, B: {"café"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("http://a.test/a\nhttp://a.test/b", "a column of labels"),
        ("url,label\nhttp://a.test/a,", "no labels"),
        ("http://a.test/a,cats,7", "several columns"),
        ("url,label\nhttp://a.test/a,cats\nhtp:/b,dogs\nhttp://a.test/c,cats", "line 3"),
        ("url,label\nhttp://a.test/a,cats\n/b,dogs", "line 3"),
        ("url,label\nhttp://a.test/a,b,cats", "line 2 has more cells"),
    ],
)
def test_nothing_is_misread_in_silence(read, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)


@given(st.lists(st.text('aé,;"|#', min_size=1, max_size=5), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(read, labels, delimiter):
    rows = [(f"http://a.test/{number},x;y", label) for number, label in enumerate(labels)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("url", "label"), *rows])
    assert read(file.getvalue()) == {locate(url).key: {label} for url, label in rows}
