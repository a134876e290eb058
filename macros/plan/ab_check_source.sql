{# A hook for a model that has counted from `source_name`, which is exposures or events. If rows went missing after they
   were summarized, as in a reload, it stops the run: half a count would be stored under the fingerprint of the whole.
   Rows that were added change the next run's fingerprints. It does nothing if the plan's `feature` is empty. #}
{% macro ab_check_source(source_name, feature='layout.slots') -%}
    {%- set plan = ab_read_plan() -%}
    {%- set scan, column = plan[source_name], 'exposed_us' if source_name == 'exposures' else 'occurred_us' -%}
    {%- set relation = ref('stg_ab__exposures' if source_name == 'exposures' else 'int_ab__events') -%}
    {%- if scan.row_count and [plan] | map(attribute=feature) | first -%}
        select case when count(*) < {{ scan.row_count }} then {{ ab_fail([
            ab_quote_text('ab_' ~ source_name ~ ' lost rows while this run was counting them: '),
            ab_cast(scan.row_count ~ ' - count(*)', 'string'),
            ab_quote_text('. No result was changed. Run again once it has finished loading.'),
        ]) }} else true end as is_complete
        from {{ relation }} as logged
        where
            {{ column }} >= {{ scan.checked_from_us }} and {{ column }} < {{ scan.until_us }}
            and {{ ab_is_in_period('exposed_at' if source_name == 'exposures' else none, scan.from_us, scan.until_us) }}
    {%- endif -%}
{%- endmacro %}
