{# Return the names of what is measured in a cell, and stored as it is. #}
{% macro ab_list_measures() %}
    {{ return(
        ['units', 'pending_units', 'nonzero_units', 'denominator_units']
        + ab_get_mean_names().values() | list + ab_get_covariance_names().values() | list
        + ['clusters', 'pending_clusters', 'quantile_value', 'quantile_error', 'effective_events']
    ) }}
{% endmacro %}


{# Return the type of each column of ab__tallies, which docs/kept-results.md describes. #}
{% macro ab_get_tally_types() %}
    {% set types = {
        'experiment_key': 'string', 'grain': 'string', 'metric_key': 'string', 'variation_key': 'string',
        'dimension_a': 'string', 'segment_a': 'string', 'dimension_b': 'string', 'segment_b': 'string', 'day_no': 'int',
        'is_other': 'boolean', 'segment_rank': 'bigint',
    } %}
    {% for name in ab_list_measures() + ['exposed_units', 'exposed_clusters', 'mixed_units', 'seen_units'] %}
        {% do types.update({name: 'bigint' if name.endswith(('units', 'clusters')) else 'double'}) %}
    {% endfor %}
    {{ return(dict(types, format_version='int', fingerprint='string', is_kept='boolean', state='string')) }}
{% endmacro %}


{# A select list of the columns in `types`. Each is its entry in `expressions`, or else itself if it is among the
   `available` columns, or else null. #}
{% macro ab_select_typed(types, available=[], expressions={}) -%}
    {%- for name, type in types.items() %}
        {{ ab_cast(expressions.get(name, name if name in available else 'null'), type) }} as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{# Return the table of the model `model_name`, or the one called `name` beside it, or none if it has not been built.
   Upstream models read ab__tallies this way, since a `ref` would be a cycle. Neither --empty nor --defer affects it. #}
{% macro ab_get_existing_relation(model_name, name=none) %}
    {% set node = graph.nodes.get('model.facetlift.' ~ model_name) if execute else none %}
    {% set identifier = node.alias | replace(model_name, name or model_name) if node else none %}
    {{ return(adapter.get_relation(node.database, node.schema, identifier) if node else none) }}
{% endmacro %}


{# Return the stored results as a `relation` with `columns`, or none if there are none. Those of format 1 come in the
   shape of format 2. #}
{% macro ab_open_stored_tallies() %}
    {% set table = ab_get_existing_relation('ab__tallies') %}
    {% if table %}
        {% set columns = ab_list_columns(table) %}
        {{ return({'relation': table, 'columns': columns, 'is_current': 'state' in columns}) }}
    {% elif ab_get_existing_relation('ab__moments', 'int_ab__tallies') %}
        {% set types = dict(ab_get_tally_types(), **ab_get_format_2_types()) %}
        {{ return({'relation': '(' ~ ab_select_format_1(types) ~ ')', 'columns': types | list, 'is_current': false}) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{# Whether the row `stored` of ab__tallies is one that this run replaces or deletes. #}
{% macro ab_is_obsolete_tally() -%}
    exists (
        select 1 from {{ ab_select_results('obsolete') }} as obsolete
        where obsolete.experiment_key = stored.experiment_key and obsolete.metric_key = coalesce(stored.metric_key, '')
    )
{%- endmacro %}


{# The columns of ab__moments, which the library analyses. #}
{% macro ab_select_moment_columns() -%}
    experiment_id, metric, dimension, segment, variation, experiment_name, metric_label, dimension_label,
    is_control, is_other, segment_rank, kind, direction, is_primary, is_guardrail, is_final,
    numerator, denominator, quantile, successes, failures, {{ ab_list_measures() | join(', ') }},
    cap, weight, exposed_units, exposed_clusters, mixed_units, seen_units, has_unknown_attribute, has_data_error,
    credible_level, dimension_count
{%- endmacro %}
