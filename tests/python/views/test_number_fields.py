import re

import pytest

from facetlift import InputError
from facetlift.dashboard.number_fields import NumberField

TRAFFIC = NumberField("Units a day", "traffic", 10_000, 1, 10**12)
RATE = NumberField("Rate (%)", "rate", 5, 0.0001, 99.99)
ARMS = NumberField("Variations", "arms", 2, 2, 20, is_integer=True)


@pytest.mark.parametrize(
    "text", ["10000", "10,000", "10 000", "10\u202f000", "10'000", "10k", "10 K", "0.01m"]
)
def test_thousands_separators_and_suffixes_are_parsed(text):
    assert TRAFFIC.parse(text) == 10_000


def test_three_decimals_are_parsed_where_thousands_would_be_out_of_range():
    assert RATE.parse("2.125 %") == pytest.approx(0.02125)


@pytest.mark.parametrize(("text", "expected"), [("10.000", [10_000, 10]), ("12.345", [12_345, 12.345])])
def test_ambiguous_point_is_rejected_with_a_valid_spelling_of_each_reading(text, expected):
    with pytest.raises(InputError, match="thousands or decimals") as error:
        TRAFFIC.parse(text)
    spellings = re.search(r"Write (\S+) or (\S+)\.$", str(error.value)).groups()
    assert [TRAFFIC.parse(spelling) for spelling in spellings] == expected


@pytest.mark.parametrize("field", [TRAFFIC, RATE, ARMS])
@pytest.mark.parametrize("text", ["", "ten", "2,5", "1.000.000", "10 00", "nan", "-1", "9" * 400])
def test_error_message_gives_an_example_that_the_field_accepts(field, text):
    with pytest.raises(InputError, match=re.escape(field.label)) as error:
        field.parse(text)
    example = str(error.value).split()[-1].removesuffix(".")
    assert field.parse(example) == (0.05 if field is RATE else field.default)


def test_integer_field_rejects_a_fraction():
    with pytest.raises(InputError, match="whole number from 2 to 20"):
        ARMS.parse("2.5")
