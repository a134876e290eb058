{# seq8() alone may have gaps. #}
{% macro snowflake__ab_generate_series(count) -%}
    (select row_number() over (order by seq8()) - 1 as n from table(generator(rowcount => {{ count }})))
{%- endmacro %}


{# Numbers have 38 digits here, so a sum of these cannot overflow. #}
{% macro snowflake__ab_hash(expressions) -%}
    hash({{ expressions | join(', ') }})
{%- endmacro %}
