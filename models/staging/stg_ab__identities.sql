{{ config(enabled=ab_has_identities()) }}
-- depends_on: {{ ref('int_ab__config') }}

{% for input in ab_open_sources().identities %}
    select
        coalesce({{ ab_normalize_name(ab_read_text(input.columns.unit_type)) }}, '') as unit_type,
        {{ input.unit_id }} as unit_id,
        coalesce({{ ab_normalize_name(ab_read_text(input.columns.alias_type)) }}, '') as alias_type,
        {{ input.alias_id }} as alias_id
    from {{ input.relation }} as ab_source
{% endfor %}
