"""The macros of macros/dialect/spark, on the values where Spark's own functions would mislead."""

from datetime import UTC, datetime, timedelta

import pytest
from spark.cluster import SparkProject
from support.project import REPOSITORY

pytestmark = pytest.mark.spark

# On the session's clock, the first does not exist and the second happens twice.
TIMES = [
    datetime(2026, 3, 8, 2, 30, 0, 1),
    datetime(2026, 11, 1, 1, 30),
    datetime(1969, 12, 31, 23, 59, 59, 5),
]


def micros(time: datetime) -> int:
    return (time.replace(tzinfo=UTC) - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)


@pytest.fixture(scope="module")
def select(tmp_path_factory):
    """The rows of a query written with the package's macros."""
    project = SparkProject(tmp_path_factory.mktemp("dialect"), project_dir=REPOSITORY)

    def select(sql, **variables):
        (result,) = project.dbt("compile", "--inline", sql, **variables).result.results
        return [tuple(row.values()) for row in project.query(result.node.compiled_code)]

    return select


def test_every_type_of_time_is_read_as_utc(select):
    select(f"""
        create or replace temporary view times as
        select
            cast(utc as timestamp_ntz) as `Un zoned`, cast(utc || 'Z' as timestamp) as zoned, utc as plain,
            cast(cast(utc as timestamp_ntz) + interval 9 hours as string) || '+09:00' as `offset`,
            cast(utc as date) as `date`
        from values {", ".join(f"('{time}')" for time in TIMES)} as given (utc)
    """)
    rows = select("""
        {% set input = {'label': 'times', 'columns': {}} %}
        select
        {% for name, family in (ab_describe_columns('times') if execute else []) %}
            {% do input.columns.update({name: {'sql': ab_quote_identifier(name), 'family': family}}) %}
            {{ ab_read_timestamp(input, name) }} as instant_{{ loop.index }},
        {% endfor %}
            {{ ab_to_timestamp(ab_to_microseconds('zoned', 'zoned')) }} as back
        from times
    """)
    assert sorted(rows) == [
        (*[micros(time)] * 4, micros(datetime(time.year, time.month, time.day)), time)
        for time in sorted(TIMES)
    ]


def test_unreadable_times_are_null_and_not_an_error(select):
    texts = ["2026-02-30", "03/04/2026", "2026-03-04 13:00 PM", "2026-03-04\n", "", "now"]
    rows = select(
        """
        {% for text in var('texts') %}
            select {{ ab_parse_timestamp('text') }} as instant from (select {{ ab_quote_text(text) }} as text)
            {{ 'union all' if not loop.last }}
        {% endfor %}
        """,
        texts=texts,
    )
    assert rows == [(None,)] * len(texts)


def test_literals_and_names_stay_text(select):
    texts = [
        "it's",
        "''",
        "back\\slash\\",
        "\\'",
        "\\u0041",
        "${java:version}",
        "a -- b; /* c",
        "5%s",
        "`東京`",
    ]
    sql = """
        select {% for text in var('texts') %}
            {{ ab_quote_text(text) }} as {{ ab_quote_identifier('`' ~ loop.index) }}{{ ',' if not loop.last }}
        {% endfor %}
    """
    assert select(sql, texts=texts) == [tuple(texts)]


def test_hashes_see_the_place_of_a_null_and_add_up_without_overflow(select):
    (row,) = select("""
        select count(distinct {{ ab_hash(['a, b']) }}) as hashes, sum(abs({{ ab_hash(['n']) }})) as total
        from values ('x', null), (null, 'x'), ('x', ''), ('', 'x'), (null, null) as pairs (a, b)
        cross join {{ ab_generate_series(100) }}
    """)
    assert row[0] == 5
    assert row[1] > 2**64
