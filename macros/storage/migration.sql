{# Return the type of each column that format 2 has beside the measures, and that facetlift.pipeline.migration reads. #}
{% macro ab_get_format_2_types() %}
    {% set types = {} %}
    {% for type, names in {
        'string': [
            'metric', 'kind', 'numerator', 'denominator', 'variation', 'dimension', 'dimension_label', 'event_key',
        ],
        'boolean': ['is_final', 'is_primary', 'is_control', 'has_unknown_attribute'],
        'bigint': ['null_value_units', 'dimension_count', 'first_exposed_us', 'measured_until_us', 'first_us'],
        'double': ['quantile', 'window_hours', 'cap', 'weight'],
    }.items() %}
        {% for name in names %}{% do types.update({name: type}) %}{% endfor %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{# Format 1, as columns of `types`. Its int_ab__tallies has only keys and numbers, so the rest comes from ab__moments
   and ab__pair_moments, which are not replaced until ab__tallies has been built. #}
{% macro ab_select_format_1(types) -%}
    {%- set tallies = ab_get_existing_relation('ab__moments', 'int_ab__tallies') -%}
    {%- set keys = ['experiment_key', 'metric_key', 'variation_key'] -%}
    {%- set measures = keys + [
        'units', 'pending_units', 'nonzero_units', 'sample_mean', 'sample_variance', 'covariate_mean', 'covariate_variance',
        'sample_covariance',
    ] -%}
    {%- set enrollment = ['is_final', 'exposed_units', 'mixed_units', 'seen_units', 'segment_rank', 'is_other'] -%}
    {%- set keyed -%}
        *, {{ ab_normalize_name('experiment_id') }} as experiment_key, {{ ab_normalize_name('metric') }} as metric_key,
        {{ ab_normalize_name('variation') }} as variation_key
    {%- endset -%}
    {%- set overall = {'dimension_a': "'overall'", 'segment_a': "'all'"} -%}

    select {{ ab_select_typed(types, measures + enrollment + [
        'metric', 'kind', 'is_primary', 'variation', 'is_control', 'weight', 'dimension_count', 'has_unknown_attribute',
        'cap', 'dimension', 'dimension_label', 'first_exposed_us',
    ], dict(overall, grain="'segment'", dimension_b=ab_normalize_name('dimension'), segment_b='segment')) }}
    from (select {{ keyed }} from {{ ab_get_existing_relation('ab__moments') }}) as segments
    left join (
        select experiment_key, min(first_exposed_us) as first_exposed_us from {{ tallies }} group by experiment_key
    ) as first_exposures using (experiment_key)

    union all

    select {{ ab_select_typed(types, measures + ['segment_a', 'segment_b'], {
        'grain': "'pair'", 'dimension_a': ab_normalize_name('dimension_a'), 'dimension_b': ab_normalize_name('dimension_b'),
    }) }}
    from (select {{ keyed }} from {{ ab_get_existing_relation('ab__pair_moments') }}) as pairs

    union all

    select {{ ab_select_typed(
        types, measures + enrollment + ['grain', 'day_no', 'segment_b'], dict(overall, dimension_b="'overall'")
    ) }}
    from {{ tallies }}
    where grain = 'day'
{%- endmacro %}
