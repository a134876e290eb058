{# The queries in this directory say who counts. The models store them for the stale experiments, and the view
   ab__units has them for all. `experiments` is a relation of the plan's, and `scope` what those need. #}

{# One row for each experiment and unit, with the exposure from which it counts (counting rules 3, 4 and 6). #}
{% macro ab_select_first_exposures(experiments, exposures, scope) -%}
{%- set plan = ab_read_plan() -%}
{%- set values = ab_repeat('value_#', plan.exposure_dimensions) -%}
{%- set listed_exposures -%}
    select
        names.experiment_index, names.variation_index, {{ values }} logged.unit_id, logged.cluster_id, logged.exposed_us,
        logged.exposed_us >= names.started_us as is_in_period,
        {{ ab_meets_conditions('names.exposure_conditions', scope.exposure_conditions) }} as meets_conditions
    from {{ exposures }} as logged
    inner join {{ ab_broadcast('exposure_names') }} as names
        on logged.raw_experiment = names.raw_name and logged.raw_variation = names.raw_subtype
    {{ ab_join_conditions('names', 'logged', 'names.exposure_conditions', scope.exposure_conditions) }}
    where logged.unit_id is not null and logged.exposed_us < names.cutoff_us
{%- endset -%}
with exposure_names as (
    select
        names.raw_name, names.raw_subtype, names.experiment_index, names.variation_index,
        experiments.started_us, experiments.cutoff_us, experiments.exposure_conditions
    from {{ ab_select_plan('exposure_name', 'is_listed') }} as names
    inner join {{ experiments }} as experiments on names.experiment_index = experiments.experiment_index
),

-- A unit is first seen at seen_us, which shows how traffic was split. It counts from entered_us, the first
-- exposure that meets the conditions. A restarted experiment may have treated it from untreated_until_us.
first_times as (
    select
        experiment_index,
        unit_id,
        min(exposed_us) as untreated_until_us,
        min(case when is_in_period then exposed_us end) as seen_us,
        min(case when is_in_period and meets_conditions then exposed_us end) as entered_us,
        count(*) > 1 as is_repeated,
        min(variation_index) != max(variation_index) as may_be_mixed
    from ({{ listed_exposures }}) as exposures
    group by experiment_index, unit_id
),

candidates as (
    select
        exposures.*,
        first_times.untreated_until_us,
        first_times.seen_us,
        first_times.entered_us,
        first_times.is_repeated
    from ({{ listed_exposures }}) as exposures
    inner join first_times
        on exposures.experiment_index = first_times.experiment_index and exposures.unit_id = first_times.unit_id
    where
        exposures.is_in_period
        and (first_times.may_be_mixed or exposures.exposed_us in (first_times.seen_us, first_times.entered_us))
),

repeated as (
    select
        *,
        exposed_us = coalesce(entered_us, seen_us) and (meets_conditions or entered_us is null) as is_entry,
        min(variation_index) over (partition by experiment_index, unit_id order by exposed_us)
        != max(variation_index) over (partition by experiment_index, unit_id order by exposed_us) as is_mixed
    from candidates
    where is_repeated
),

entries as (
    select
        experiment_index, unit_id, untreated_until_us, seen_us, entered_us,
        variation_index as seen_variation_index, variation_index, cluster_id,
        {% for index in plan.exposure_dimensions %}
            value_{{ index }}, {{ ab_cast('null', 'boolean') }} as is_tied_{{ index }},
        {% endfor %}
        {{ ab_cast('null', 'bigint') }} as mixed_us
    from candidates
    where not is_repeated

    union all

    -- With two variations at its first timestamp a unit has none. Of values that tie, the smallest known one wins.
    select
        experiment_index, unit_id, untreated_until_us, seen_us, entered_us,
        min(case when exposed_us = seen_us and not is_mixed then variation_index end) as seen_variation_index,
        case
            when min(case when is_entry then variation_index end) = max(case when is_entry then variation_index end)
                then min(case when is_entry then variation_index end)
        end as variation_index,
        min(case when is_entry then cluster_id end) as cluster_id,
        {% for index in plan.exposure_dimensions %}
            {% set value = ab_read_known_value('case when is_entry then value_' ~ index ~ ' end') %}
            min({{ value }}) as value_{{ index }}, min({{ value }}) < max({{ value }}) as is_tied_{{ index }},
        {% endfor %}
        min(case when is_mixed then exposed_us end) as mixed_us
    from repeated
    group by experiment_index, unit_id, untreated_until_us, seen_us, entered_us
),

described as (
    select
        entries.*,
        {% for dimensions in plan.model_dimensions %}
            {{ ab_repeat('model_' ~ loop.index0 ~ '.value_#, model_' ~ loop.index0 ~ '.is_tied_#', dimensions) }}
        {% endfor %}
        experiments.is_clustered,
        experiments.unit_conditions
    from entries
    inner join {{ experiments }} as experiments on entries.experiment_index = experiments.experiment_index
    {% for dimensions in plan.model_dimensions %}
        {% set alias = 'model_' ~ loop.index0 %}
        left join {{ ref('int_ab__dimension_intervals') }} as {{ alias }}
            on
                {{ alias }}.model_index = {{ loop.index0 }}
                and experiments.unit_type = {{ alias }}.unit_type
                and entries.unit_id = {{ alias }}.unit_id
                and coalesce(entries.entered_us, entries.seen_us) between {{ alias }}.valid_from_us and {{ alias }}.valid_to_us
    {% endfor %}
)

select
    described.experiment_index,
    described.unit_id,
    described.variation_index,
    described.seen_variation_index,
    {{ ab_to_day('described.seen_us') }} as seen_day,
    {{ ab_to_day('described.mixed_us') }} as mixed_day,
    coalesce(described.entered_us, described.seen_us) as exposed_us,
    described.untreated_until_us,
    described.entered_us is not null as has_entered,
    {{ ab_repeat('described.value_#, described.is_tied_#', plan.dimensions) }}
    {% if scope.has_clusters %}
        -- Among clustered units, one without a cluster was randomised by itself.
        case
            when described.is_clustered
                then coalesce(described.cluster_id, {{ ab_concat(["'unit '", ab_cast('described.unit_id', 'string')]) }})
        end as cluster_id,
    {% else %}
        {{ ab_cast('null', 'smallint') }} as cluster_id,
    {% endif %}
    case
        when described.entered_us is null then 'conditions'
        when described.variation_index is null then 'two_variations'
        when not {{ ab_meets_conditions('described.unit_conditions', scope.unit_conditions) }} then 'conditions'
    end as exclusion
from described
{{ ab_join_conditions('described', 'described', 'described.unit_conditions', scope.unit_conditions) }}
{%- endmacro %}
