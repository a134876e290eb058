{# Return a JSON document that a Python model stored in `relation`, or `fallback` if that has not been built. #}
{% macro ab_read_document(relation, record_type, fallback) %}
    {% set cache = ab_get_cache('documents') %}
    {% if execute and record_type not in cache and relation and load_relation(relation) %}
        {% set query %}
            select document from {{ relation.render() }} where record_type = '{{ record_type }}' order by chunk_index
        {% endset %}
        {% do cache.update({record_type: fromjson(run_query(query).columns[0].values() | join)}) %}
    {% endif %}
    {{ return(cache.get(record_type) or fallback) }}
{% endmacro %}


{# Return facetlift.pipeline.steps.SourcePlan. #}
{% macro ab_read_source_plan(relation=none) %}
    {{ return(ab_read_document(relation or ref('int_ab__config'), 'source_plan', {
        'as_of_us': 0, 'value_columns': [], 'filter_columns': [], 'filter_values': [], 'event_keys': [], 'unit_types': [],
        'code_hash': '', 'first_read_day': none, 'schema_hash': '', 'max_logged_variations': 0,
    })) }}
{% endmacro %}


{# Return facetlift.pipeline.plan_records.CountingPlan. #}
{% macro ab_read_plan(relation=none) %}
    {% set scope = {'exposure_conditions': [], 'unit_conditions': []} %}
    {% set scan = {'from_us': 0, 'until_us': 0, 'checked_from_us': 0, 'row_count': 0} %}
    {{ return(ab_read_document(relation or ref('int_ab__refresh'), 'counting_plan', {
        'layout': {
            'slots': [], 'totals': {}, 'caps': {}, 'outcomes': {}, 'statistics': {}, 'spans': {}, 'terms': {},
            'cluster_totals': {}, 'cluster_terms': {}, 'parameters': [], 'selectors': [], 'variables': [], 'products': [],
        },
        'stale': scope, 'all': scope, 'exposures': scan, 'events': scan, 'undefined_exposures': none,
        'dimensions': [], 'dimension_names': [], 'exposure_dimensions': [], 'model_dimensions': [], 'value_indexes': [], 'filters': {},
        'quantile_selectors': [], 'additive_selectors': [], 'blocks': [[]], 'batches': [],
        'top_segments': 0, 'as_of_us': 0, 'max_history_days': 1, 'repeat_us': 0, 'time_zone_us': 0,
        'sample_keys': 1, 'max_sampled_keys': 0,
    })) }}
{% endmacro %}
