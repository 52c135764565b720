from datetime import UTC, datetime
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.web.dates import parse_time

NOON = datetime(2004, 11, 6, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "Sat, 06 Nov 2004 12:00:00 GMT",
        "Saturday, 06-Nov-04 12:00:00 GMT",
        "Sat Nov  6 12:00:00 2004",
        "6 Nov 2004 07:00 EST",
        "Sat, 06 Nov 2004 14:00:00 +02:00",
        "Sat, 06 Nov 2004 12:00:00 GMT; length=312",
        " 2004-11-06T12:00Z\n",
        "2004-11-06T13:30:00.000+01:30",
        "2004-11-06 13:00:00 +0100",
        "2004/11/6 12:00:00 UTC",
        "20041106T120000Z",
    ],
)
def test_every_usual_spelling(text):
    assert parse_time(text) == NOON


def test_a_partial_date_means_its_start():
    assert parse_time("2004") == parse_time("2004-01") == parse_time("1 Jan 2004") == 1072915200


@pytest.mark.parametrize("text", ["", "0", "0000-00-00", "1970-01-01T00:00:00Z", "2004-13-01", "yesterday"])
def test_placeholders_and_nonsense_are_no_time(text):
    assert parse_time(text) is None


@given(st.integers(10**5, 4 * 10**9))
def test_what_is_written_is_read_back(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    assert parse_time(moment.isoformat()) == parse_time(format_datetime(moment, usegmt=True)) == seconds
