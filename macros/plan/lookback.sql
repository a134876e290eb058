{# Return the timestamp from which this summary reads its source, or none for all. With ab_recheck_days it keeps its
   older rows. docs/incremental.md says what that can miss. #}
{% macro ab_find_summary_start() %}
    {% set source_plan, existing = ab_read_source_plan(), ab_get_existing_relation(model.name) %}
    {% if source_plan.first_read_day is none or not existing or 'schema_hash' not in ab_list_columns(existing) %}
        {{ return(none) }}
    {% endif %}
    {# After a pause, of the schedule or of the source, it goes on from where it stopped. #}
    {% set query %}
        select max(day_index) as last_day from {{ existing }} where schema_hash = '{{ source_plan.schema_hash }}' and not is_future
    {% endset %}
    {% set last_day = run_query(query)[0][0] %}
    {% if last_day is none %}{{ return(none) }}{% endif %}
    {{ return([source_plan.first_read_day, last_day | int - source_plan.recheck_days] | min * 86400000000) }}
{% endmacro %}


{# Follows a summary's query with its rows from before `from_us`, which it has not read again. #}
{% macro ab_append_older_summaries(from_us) -%}
    {%- if from_us is not none -%}
        union all
        select * from {{ ab_get_existing_relation(model.name) }}
        where first_us < {{ from_us }}
    {%- endif -%}
{%- endmacro %}
