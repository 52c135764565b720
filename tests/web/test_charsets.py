import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.web.charsets import decode

META = b'<meta charset="koi8-r">'


@pytest.mark.parametrize(
    ("body", "content_type", "encoding"),
    [
        (codecs.BOM_UTF8 + META, "text/html; charset=gbk", "utf-8"),
        (META, 'text/html;Charset="GB2312"', "gbk"),
        (META, "text/html; charset=nonsense", "koi8-r"),
        (META, "text/html; charset=unicode_escape", "koi8-r"),
        (META + "é".encode(), "text/plain", "utf-8"),
        (b"<!-- <meta charset=big5> " + b"x" * 5000 + b"-->" + META, "", "koi8-r"),
        (b'<a title="<meta charset=big5>">' + META, "", "koi8-r"),
        (b"<meta content='text/html; charset=latin2' HTTP-EQUIV=content-type>", "", "iso-8859-2"),
        (b'<meta name=description content="charset=big5">', "", "windows-1252"),
        (b"<meta charset=utf-16>", "", "utf-8"),
        (b'<?xml version="1.0" encoding="Shift_JIS"?>', "", "shift_jis"),
    ],
)
def test_the_mark_then_the_header_then_meta(body, content_type, encoding):
    assert decode(body, content_type)[1] == encoding


def test_labels_mean_what_they_mean_in_a_browser():
    assert decode(b"\x93a\x94\x81", "text/html; charset=iso-8859-1")[0] == "“a”\x81"
    assert decode("①髙".encode("cp932"), "text/html; charset=shift_jis")[0] == "①髙"
    assert decode("é".encode("utf-16"), "")[0] == "é"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Un café, s’il vous plaît.", "utf-8"),
        ("café", "cp1252"),
        ("Die Größe der Bücher überrascht, süße Grüße.", "cp1252"),
        ("¿Qué pasó? ¿Dónde está el niño? ¿Cuándo? La información y a ação não são.", "cp1252"),
        ("Собаки идут по следу через поле и лес, а охотник спешит за ними до самого вечера.", "cp1251"),
        ("Собаки идут по следу через поле и лес, а охотник спешит за ними до самого вечера.", "koi8-r"),
        ("猟犬は匂いをたどって森の中を走り、猟師はその後を夕方まで追いかけました。", "shift_jis"),
        ("猟犬は匂いをたどって森の中を走り、猟師はその後を夕方まで追いかけました。", "euc-jp"),
        ("猎犬沿着气味在森林里奔跑，猎人一直跟在它们的后面，到了晚上才回到家里。", "gbk"),
        ("사냥개는 냄새를 따라 숲 속을 달리고 사냥꾼은 저녁까지 그 뒤를 따라갔습니다.", "euc-kr"),
        ("Příliš žluťoučký kůň běžel přes řeku a myslivec za ním spěchal až do večera.", "cp1250"),
    ],
)
def test_an_undeclared_encoding_is_detected(text, codec):
    page = f"<title>Page</title><p>{text}</p>"
    assert decode(page.encode(codec), "text/html")[0] == page


def test_utf8_that_was_cut_or_has_a_stray_byte_is_still_utf8():
    assert decode("déjà é".encode()[:-1], "") == ("déjà \ufffd", "utf-8")
    assert decode("привет".encode() + b"\xa9 2001", "")[1] == "utf-8"


PIECES = [
    b"<meta ",
    b"charset",
    b"=",
    b'"',
    b"'",
    b">",
    b"<!--",
    b"-->",
    b"\xff",
    b"iso-2022-kr",
    b"gbk",
    b"<",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join), st.text(max_size=20))
def test_any_bytes_give_text_that_can_be_stored(body, label):
    text, _ = decode(body, f"text/html; charset={label}")
    assert text.encode().decode() == text
