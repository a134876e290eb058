{# Rows of int_ab__self_check: what `expression` gives on this warehouse for each pair of `cases`.
   It reads the pair's first value as the column `given`, and should give the second, written as text. #}
{% macro ab_check(name, expression, cases) -%}
    select
        {{ facetlift.ab_quote_constant(name) }} as subject,
        {{ facetlift.ab_cast('given', 'string') }} as given,
        {{ facetlift.ab_cast(expression, 'string') }} as answer,
        {{ facetlift.ab_cast('expected', 'string') }} as expected
    from ({{ facetlift.ab_select_rows(['given', 'expected'], cases) }}) as cases
{%- endmacro %}


{# As ab_check, for one answer from a whole relation. #}
{% macro ab_check_query(name, aggregate, relation, expected) -%}
    {{ facetlift.ab_check(name, '(select ' ~ aggregate ~ ' from ' ~ relation ~ ' as checked)', [('', expected)]) }}
{%- endmacro %}


{% macro ab_list_text_checks() %}
    {% set texts %}({{ facetlift.ab_select_rows(['raw'], [['a'], ['B'], ['a '], ['A'], ['é'], ['ｚ'], ['😀']]) }}){% endset %}
    {% set raw = facetlift.ab_read_text({'sql': 'raw', 'family': 'text'}) %}
    {{ return([
        facetlift.ab_check('ab_quote_text', 'length(given)', [("it's", 4), ('a\\n\\', 4), ('${a}%s', 6), ('a\nb', 3), ('😀', 1)]),
        facetlift.ab_check('ab_trim', facetlift.ab_trim('given'), [('\ufeff\t a b\u00a0\n', 'a b'), (' ', none)]),
        facetlift.ab_check('ab_normalize_name', facetlift.ab_normalize_name('given'), [(' ÅRHUS ', 'århus'), ('ΟΔΟΣ', 'οδοσ'), ('Iİß', 'iiß')]),
        facetlift.ab_check('ab_concat', facetlift.ab_concat(["'<'", 'given', '7']), [('a', '<a7'), (none, '<7')]),
        facetlift.ab_check('ab_matches', facetlift.ab_matches('given', 'b[0-9]$'), [('ab1', true), ('aB1', false)]),
        facetlift.ab_check('ab_remove', facetlift.ab_remove('given', '[0-9]+'), [('a1b22', 'ab'), ('7', '')]),
        facetlift.ab_check('ab_fail', 'coalesce(given, ' ~ facetlift.ab_fail(["'raised in vain on '", 'given'], 'string') ~ ')', [('a', 'a')]),
        facetlift.ab_check_query('equality of text', 'count(distinct ' ~ raw ~ ')', texts, 7),
        facetlift.ab_check_query('order of text', 'max(' ~ raw ~ ')', texts, '😀'),
        facetlift.ab_check('order of ab_trim', facetlift.ab_trim('given') ~ " < 'a'", [('B', true), ('é', false)]),
        facetlift.ab_check('order of ab_normalize_name', facetlift.ab_normalize_name('given') ~ " < 'z'", [('B', true), ('É', false)]),
    ]) }}
{% endmacro %}


{% macro ab_list_number_checks() %}
    {% set double = facetlift.ab_cast('given', 'double') %}
    {% set quarters = facetlift.ab_cast(facetlift.ab_try_double('given', 'text') ~ ' * 4', 'bigint') %}
    {% set series = facetlift.ab_generate_series(120) %}
    {% set pairs %}({{ facetlift.ab_select_rows(['a', 'b'], [['x', none], [none, 'x'], ['x', ''], ['', 'x'], ['X', ''], ['x', '']]) }}){% endset %}
    {{ return([
        facetlift.ab_check('ab_divide', facetlift.ab_divide('given', 2), [(7, 3), (-7, -3), (9007199254740991, 4503599627370495)]),
        facetlift.ab_check('ab_try_double', quarters, [(' -2.25', -9), ('1e3', 4000), ('16777217', 67108868), ('1,5', none), ('', none)]),
        facetlift.ab_check('ab_read_text', facetlift.ab_read_text({'sql': double, 'family': 'double'}), [
            ('7.0', '7'), ('0.5', '0.5'), ('9007199254740991', '9007199254740991'),
        ]),
        facetlift.ab_check('division of doubles', double ~ ' / 8 * 8 = ' ~ double, [(3, true)]),
        facetlift.ab_check_query('ab_generate_series', facetlift.ab_cast('sum(n * n) + count(*)', 'bigint'), facetlift.ab_broadcast(series), 568940),
        facetlift.ab_check_query('ab_hash', 'count(distinct ' ~ facetlift.ab_hash(['a', 'b']) ~ ')', pairs, 5),
        facetlift.ab_check_query('sum of ab_hash', 'sum(abs(' ~ facetlift.ab_hash(['n']) ~ ')) > 2e19', series, true),
    ]) }}
{% endmacro %}


{# The instant 1772937000000000 is 2026-03-08 02:30 UTC: a time that North American clocks skip. #}
{% macro ab_list_time_checks() %}
    {% set timestamp = facetlift.ab_to_timestamp('given') %}
    {% set zoned = adapter.dispatch('ab_quote_zoned_timestamp', 'facetlift')('2026-03-08 11:30:00.000001+09:00') %}
    {% set columns %}
        (
            select {{ zoned }} as zoned, {{ facetlift.ab_to_timestamp(0) }} as unzoned, {{ facetlift.ab_quote_constant('a') }} as words,
                {{ facetlift.ab_cast("'2026-03-08'", 'date') }} as dated, {{ facetlift.ab_cast('1', 'double') }} as fraction
        ) as described
    {% endset %}
    {% set families = 'zoned unzoned text date double' %}
    {% set described = facetlift.ab_describe_columns(columns) | map('last') | join(' ') if facetlift.ab_is_building() else families %}
    {{ return([
        facetlift.ab_check('ab_describe_columns', 'given', [(described, families)]),
        facetlift.ab_check('ab_to_timestamp', timestamp ~ ' = ' ~ facetlift.ab_cast("'2026-03-08 02:30:00'", 'timestamp'), [
            (1772937000000000, true), (1772937000000001, false),
        ]),
        facetlift.ab_check('ab_to_microseconds of a timestamp', facetlift.ab_to_microseconds(timestamp, 'unzoned'), [(1772937000000001, 1772937000000001), (-1, -1)]),
        facetlift.ab_check('ab_to_microseconds of a date', facetlift.ab_to_microseconds(facetlift.ab_cast('given', 'date'), 'date'), [('2026-03-08', 1772928000000000)]),
        facetlift.ab_check('ab_to_microseconds with a zone', facetlift.ab_to_microseconds(zoned, 'zoned'), [('', 1772937000000001)]),
        facetlift.ab_check('ab_parse_timestamp', facetlift.ab_parse_timestamp('given'), [
            ('2026-03-08', 1772928000000000), ('2026/3/8 2:30', 1772937000000000),
            ('2026-03-08T02:30:00.0000019Z', 1772937000000001), ('2026-03-07 21:00:00-05:30', 1772937000000000),
            ('2026/03/08 12:30:00 AM', 1772929800000000), ('2026-03-07 6:30 pm -08', 1772937000000000),
            ('2024-02-29', 1709164800000000), ('2026-02-29', none), ('2026-03-08 25:00', none), ('03/08/2026', none),
        ]),
    ]) }}
{% endmacro %}


{% macro default__ab_quote_zoned_timestamp(text) -%}
    timestamp with time zone '{{ text }}'
{%- endmacro %}
