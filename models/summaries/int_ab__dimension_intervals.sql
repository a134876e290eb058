{{ config(enabled=ab_get_list_setting('ab_dimension_models') | length > 0) }}
{% set inputs, unit_types = ab_open_sources().dimension_models, ab_read_source_plan().unit_types or [''] %}
{% set indexes = inputs | sum(attribute='dimensions', start=[]) | map(attribute='index') | list %}

with versions as (
    {% for input in inputs %}
        {% set own = dict(zip(input.dimensions | map(attribute='index'), input.dimensions)) %}
        select
            {{ loop.index0 }} as model_index,
            coalesce({{ ab_normalize_name(ab_read_optional_text(input, 'unit_type')) }}, '') as unit_type,
            {{ input.unit_id }} as unit_id,
            {% for index in indexes %}
                {{ ab_read_known_value(ab_read_text(own[index])) if index in own else ab_cast('null', 'string') }}
                    as value_{{ index }},
            {% endfor %}
            -- Only a missing time means "always". One that cannot be read stays null, and is reported.
            case
                when {{ input.columns.valid_from.sql }} is null then -4000000000000000000
                else {{ ab_read_timestamp(input, 'valid_from') }}
            end as valid_from_us
        from {{ input.relation }} as ab_source
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

experiment_types as (
    {{ ab_select_rows(['unit_type'], unit_types | batch(1)) }}
)

-- Counting rule 6: a value holds until the unit's next. Of values that tie, the smallest known one wins.
select
    versions.model_index,
    experiment_types.unit_type,
    versions.unit_id,
    versions.valid_from_us,
    coalesce(lead(versions.valid_from_us) over (
        partition by versions.model_index, experiment_types.unit_type, versions.unit_id order by versions.valid_from_us
    ) - 1, 4000000000000000000) as valid_to_us,
    {% for index in indexes %}
        min(versions.value_{{ index }}) as value_{{ index }},
        min(versions.value_{{ index }}) < max(versions.value_{{ index }}) as is_tied_{{ index }},
    {% endfor %}
    count(*) as row_count
from versions
cross join experiment_types
where
    case
        -- An unusable row is kept under one type, so that it is reported once.
        when versions.unit_id is null or versions.valid_from_us is null
            then experiment_types.unit_type = {{ ab_quote_text(unit_types[0]) }}
        else {{ ab_match_unit_types('versions.unit_type', 'experiment_types.unit_type') }}
    end
group by versions.model_index, experiment_types.unit_type, versions.unit_id, versions.valid_from_us
