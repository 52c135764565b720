import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.errors import UsageError
from scenthound.inputs.seeds import read_seeds, seed_url

URLS = ["http://a.test/x,y;z", "http://xn--bcher-kva.test/"]
CLEAN = "http://a.test/x,y;z\nhttp://bücher.test/\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="seeds.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_seeds(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        *(CLEAN.encode(codec) for codec in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        gzip.compress(CLEAN.encode()),
        "# mine\n\n  a.test/x,y;z  # first\n\xa0bücher.test\u200b\nhttp://a.test:80/x,y;z#again",
        "URL\n" + CLEAN,
        "- <http://a.test/x,y;z>\n2. [Books](http://bücher.test/)",
        "http://a.test/x,y;z, http://bücher.test/",
        'Name,URL,Notes\nA,"http://a.test/x,y;z","two\nlines"\n,,\nB,bücher.test,',
        'sep=;\nMy sites;;\n;;\n#;Source;Start URL\n1;http://no.test;"http://a.test/x,y;z"\n2;;http://bücher.test',
        "Node.js\thttp://a.test/x,y;z\nBooks\thttp://bücher.test/",
        "| name | link |\n| A | http://a.test/x,y;z |\n| B | http://bücher.test/ |",
    ],
    ids=range(17),
)
@pytest.mark.parametrize("name", ["seeds.txt", "seeds.csv"])
def test_every_ordinary_form_gives_the_same_seeds(read, content, name):
    assert read(content, name) == (URLS, [])


def test_a_csv_file_needs_no_header(read):
    assert read("http://a.test/,cats\nhttp://b.test/,dogs", "s.csv") == (
        ["http://a.test/", "http://b.test/"],
        [],
    )


def test_prose_is_reported_by_its_line(read):
    urls, warnings = read(
        "http://a.test/\n\nThese are my favourite sites.\nb.test\nftp://u:s3cret@c.test\nTODO"
    )
    assert urls == ["http://a.test/", "http://b.test/"]
    assert [warning.split(", ")[1].split(":")[0] for warning in warnings] == ["line 3", "line 5", "line 6"]
    assert "s3cret" not in str(warnings)


def test_a_space_is_part_of_a_file_name_or_ends_the_url(read):
    urls, warnings = read("http://a.test/my page.html\nhttp://b.test/ very good")
    assert urls == ["http://a.test/my%20page.html", "http://b.test/"]
    assert len(warnings) == 1 and "very good" in warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no URL"),
        ("Name;Price\nTea;3", "holds no URL"),
        ("From,To\nhttp://a.test,http://b.test\nhttp://c.test,http://d.test", "columns 1 and 2"),
        ('url,name\nhttp://a.test,"A\nhttp://b.test,B', "line 2: a quotation mark"),
        (b"PK\x03\x04", "workbook"),
        (b"\x89PNG\0\0\0\r", "not a text file"),
        ('["http://a.test/"]', "JSON"),
    ],
)
def test_the_message_says_why_not(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content, "seeds.csv")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"nowhere\.txt: No such file"):
        read_seeds(tmp_path / "nowhere.txt")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "https://example.org/"),
        ("example.org:443/a", "https://example.org/a"),
        ("example.org:8000", "http://example.org:8000/"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("“http://a.test/it's”", "http://a.test/it's"),
        ("http://me:pw@a.test/", "http://me:pw@a.test/"),
    ],
)
def test_a_typed_url(typed, url):
    assert seed_url(typed) == url


@pytest.mark.parametrize("typed", ["cats", "me@a.test", "file:///etc", "3.5", "http://", __file__])
def test_what_is_no_seed(typed):
    with pytest.raises(UsageError):
        seed_url(typed)


@given(paths=st.lists(st.text("ab,;|=&?", max_size=6), min_size=1, max_size=5))
def test_a_plain_list_is_never_split(tmp_path_factory, paths):
    urls = [f"http://a.test/{number}{path}." for number, path in enumerate(paths)]
    file = tmp_path_factory.getbasetemp() / "plain-list.txt"
    file.write_text("\n".join(urls))
    assert read_seeds(file) == (urls, [])
