"""CSV files whose names stay text when a spreadsheet opens them."""

import codecs
import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.csv

# A formula's first character (full-width too), an error value's, or the text marker itself.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠#']|[\t\r\n]")
# What may stand between the digits of a number, an amount, a date or a time.
_NUMBER_WORDS = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?|[ap]m?|[etz年月日]",
    re.IGNORECASE,
)


def to_csv(table: pd.DataFrame) -> bytes:
    """Write a table as UTF-8 CSV, with the byte-order mark that tells Excel its encoding.

    Text that a spreadsheet would run as a formula, or turn into a number, a date or a truth
    value, gets a leading apostrophe. Numeric columns are left as they are.

    >>> rows = pd.DataFrame({"segment": ["web", "=1+1", "007"], "lift": [0.5, -0.25, None]})
    >>> print(to_csv(rows).decode("utf-8-sig"), end="")
    "segment","lift"
    "web",0.5
    "'=1+1",-0.25
    "'007",
    """
    escaped = table.rename(columns=lambda name: _escape_text(str(name)))
    for name in escaped.columns:
        if not pd.api.types.is_numeric_dtype(escaped[name]):
            escaped[name] = escaped[name].map(_escape_text, na_action="ignore")
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(pa.Table.from_pandas(escaped, preserve_index=False), file)
    return file.getvalue()


def _escape_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _would_be_converted(value) else value


def _would_be_converted(text: str) -> bool:
    if _FORMULA.match(text) or text.strip().casefold() in ("true", "false"):
        return True
    return any(map(str.isdigit, text)) and not any(map(str.isalpha, _NUMBER_WORDS.sub("", text)))
