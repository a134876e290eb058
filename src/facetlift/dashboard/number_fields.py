"""Parses the planner's numbers. They are typed as text, because a browser's number input reads 2,5 as 25."""

import re
from dataclasses import dataclass
from decimal import Decimal

from facetlift.errors import InputError

_NUMBER = re.compile(
    r"(?P<digits>[+-]?(([1-9][0-9]{0,2}([,\s'’][0-9]{3})+|[0-9]+)(\.[0-9]*)?|\.[0-9]+))\s*(?P<suffix>[kKmM]?)"
)
_GROUP_SEPARATOR = re.compile(r"[,\s'’]")
# In many languages this is a number of thousands.
_POINT_BEFORE_THREE_DIGITS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6}


@dataclass(frozen=True)
class NumberField:
    """A form field. A `label` that ends in "(%)" makes it a percentage."""

    label: str
    key: str
    default: int
    minimum: float
    maximum: float
    is_integer: bool = False
    help: str | None = None

    def parse(self, text: str) -> float:
        """Return the value of `text`, with a percentage as a fraction.

        Raises:
            InputError: `text` is not a number, is ambiguous, or is out of range.
        """
        is_percent = self.label.endswith("(%)")
        number = text.replace("−", "-").removesuffix("%" if is_percent else "").strip()
        match = _NUMBER.fullmatch(number)
        if not match or (is_percent and "," in number):
            expected = "a whole number" if self.is_integer else "a number, with a point for decimals"
            raise InputError(f"{self.label} is “{text}”. Write {expected}, such as {self.default:,}.")
        digits = Decimal(_GROUP_SEPARATOR.sub("", match["digits"]))
        value = float(digits * _MULTIPLIERS[match["suffix"].lower()])
        if _POINT_BEFORE_THREE_DIGITS.fullmatch(number) and 1000 * value <= self.maximum:
            # The decimal reading is offered with other than three decimals, so that it is accepted.
            decimal = f"{number}0" if number[-1] != "0" else _format_number(value)
            raise InputError(
                f"{self.label} is “{text}”, whose point could mark thousands or decimals. "
                f"Write {number.replace('.', '')} or {decimal}."
            )
        if not self.minimum <= value <= self.maximum or (self.is_integer and not value.is_integer()):
            raise InputError(
                f"{self.label} is {text}. It must be a {'whole ' if self.is_integer else ''}number from "
                f"{_format_number(self.minimum)} to {_format_number(self.maximum)}. "
                f"A usual value is {self.default:,}."
            )
        return value / 100 if is_percent else value


def _format_number(value: float) -> str:
    return f"{value:,f}".rstrip("0").rstrip(".")
