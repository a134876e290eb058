{# DuckDB is faster, and needs less memory, a few million rows at a time. It runs a model tagged ab_batched once for
   each batch of the plan, with session variables that name the batch. Other warehouses run it once. #}

{# False only for an experiment outside the batch being counted. Anyone else who queries a view sees all batches. #}
{% macro ab_is_in_batch(experiment_index='experiment_index') -%}
    {{ return(adapter.dispatch('ab_is_in_batch', 'facetlift')(experiment_index)) }}
{%- endmacro %}

{% macro default__ab_is_in_batch(experiment_index) -%}
    true
{%- endmacro %}

{% macro duckdb__ab_is_in_batch(experiment_index) -%}
    (getvariable('ab_first_experiment') is null
        or {{ experiment_index }} between getvariable('ab_first_experiment') and getvariable('ab_last_experiment'))
{%- endmacro %}


{# False only for rows of `source_name`, exposures or events, that the batch cannot need. It tests the source's own
   `column`, so that the scan skips what lies outside. #}
{% macro ab_is_near_batch(column, source_name) -%}
    {{ return(adapter.dispatch('ab_is_near_batch', 'facetlift')(column, source_name)) }}
{%- endmacro %}

{% macro default__ab_is_near_batch(column, source_name) -%}
    true
{%- endmacro %}

{% macro duckdb__ab_is_near_batch(column, source_name) -%}
    {%- set type = {'zoned': 'timestamptz', 'unzoned': 'timestamp', 'date': 'date'}.get(column.family) -%}
    {%- if type -%}
        (getvariable('ab_first_experiment') is null or {{ column.sql }}
            between cast(getvariable('ab_{{ source_name }}_from') as {{ type }})
            and cast(getvariable('ab_{{ source_name }}_until') as {{ type }}))
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}
