-- What ab__exports must know about this run, and a Python model cannot ask.
-- It is rebuilt whenever an exported table is:
{% for name in ['counts', 'pair_moments', 'densities', 'dimension_effects', 'decisions', 'rollouts', 'power'] %}
    -- depends_on: {{ ref('ab__' ~ name) }}
{% endfor %}

{% set exports = graph.nodes['model.facetlift.ab__exports'] if execute and 'model.facetlift.ab__exports' in graph.nodes %}
{% set last_export = ab_get_existing_relation('ab__exports') %}
{% set export_dir = '' if invocation_args_dict.get('empty') else ab_get_setting('ab_export_dir') or '' %}

select
    nullif({{ ab_quote_constant(export_dir | string) }}, '') as export_dir,
    {{ ab_quote_constant(target.name) }} as target_name,
    {{ ab_quote_constant(exports.database | string if exports else '') }} as database_name,
    {{ ab_quote_constant(exports.schema if exports else '') }} as schema_name,
    {% if last_export %}
        (select min(path) from {{ last_export }}) as last_path
    {% else %}
        {{ ab_cast('null', 'string') }} as last_path
    {% endif %}
