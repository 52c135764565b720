import sys
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from zoneinfo import ZoneInfo

import attrs
import msgspec
import pytest
import scrapy
from hypothesis import given
from hypothesis import strategies as st
from scenthound.crawler.addon.codec import CodecError, decode, encode
from scenthound.crawler.addon.entries import host_of
from scenthound.crawler.addon.leased import OWN_SLOT
from scenthound.crawler.addon.policy import SLOT
from scrapy.http import JsonRequest

SPIDER = scrapy.Spider("any")

hashable = (
    st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.floats(allow_nan=False)
    | st.dates() | st.datetimes() | st.times() | st.timedeltas() | st.uuids() | st.decimals(allow_nan=False)
)  # fmt: skip
values = st.recursive(
    hashable | st.sets(hashable, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(hashable, inner, max_size=3)
    ),
    max_leaves=8,
)


@dataclass(frozen=True)
class Jar:
    grams: int
    filled: datetime


@attrs.define
class Crate:
    jars: list


class Kind(Enum):
    HEATHER = 1


def round_trip(value):
    return decode(encode(scrapy.Request("http://a.test/"), SPIDER, {"value": value}), SPIDER).meta["value"]


@given(values)
def test_plain_values_come_back_equal_and_of_the_same_type(value):
    assert round_trip(value) == value and type(round_trip(value)) is type(value)


def test_items_of_each_kind_come_back():
    crate = Crate([Jar(500, datetime(2026, 7, 1, 12, tzinfo=ZoneInfo("Europe/Berlin"))), Kind.HEATHER])
    assert round_trip(crate) == crate
    assert round_trip(crate).jars[0].filled.tzinfo.key == "Europe/Berlin"


def test_a_request_keeps_its_class():
    request = JsonRequest("http://a.test/", data={"a": 1}, cookies={"c": "d"}, flags=["f"])
    back = decode(encode(request, SPIDER, {}), SPIDER)
    assert type(back) is JsonRequest and back.to_dict() == request.to_dict()


@pytest.mark.parametrize(
    "stored",
    [
        ["this:Request", {"url": "http://a.test/"}],
        ["subprocess:Popen", {"url": "http://a.test/"}],
        [None, {"url": "http://a.test/", "meta": {"x": ["item", "this:s", {}]}}],
        [None, {"url": "http://a.test/", "meta": {"x": ["enum", "subprocess:Popen", "true"]}}],
        [None, {"url": "http://a.test/", "callback": "__init__"}],
        [None, {"url": "http://a.test/", "callback": "os.system"}],
        "not a request",
    ],
)
def test_what_is_stored_cannot_name_code_to_import_or_call(stored):
    with pytest.raises(CodecError):
        decode(msgspec.msgpack.encode(stored), SPIDER)
    assert "this" not in sys.modules


def test_a_request_is_paced_by_its_own_slot_even_while_it_is_leased():
    leased = {"download_slot": SLOT}
    metas = ({"download_slot": "shop"}, leased | {OWN_SLOT: "shop"}, leased, {})
    hosts = [host_of(scrapy.Request("http://a.test/", meta=meta)) for meta in metas]
    assert hosts == ["shop", "shop", "a.test", "a.test"]
