{% set layout = ab_read_plan().layout %}
-- depends_on: {{ ref('int_ab__unit_totals') }}

-- Counting rule 9: a cap is a quantile of the experiment's non-zero totals, on the line between the two around it.
-- One that is not above 0 is no cap: it would cut down every unit that did nothing.
select
{% for name in layout.caps %}
        case when {{ name }}_rows.cap > 0 then {{ name }}_rows.cap end as {{ name }},
    {% endfor %}
    experiments.experiment_index
from {{ ab_select_stale_experiments() }} as experiments
{% for name, (outcome, quantile) in layout.caps.items() %}
    left join (
        select experiment_index, min(total) + (max(total) - min(total)) * min(cap_rank - floor(cap_rank)) as cap
        from (
            select
                experiment_index,
                total,
                row_number() over (partition by experiment_index order by total) - 1 as total_rank,
                (count(*) over (partition by experiment_index) - 1) * {{ ab_cast(quantile, 'double') }} as cap_rank
            from (
                select experiment_index, {{ outcome }} as total from {{ ab_select_unit_totals(layout) }} as totals
            ) as units
            where total is not null
        ) as ranked
        where total_rank between floor(cap_rank) and ceil(cap_rank)
        group by experiment_index
    ) as {{ name }}_rows on experiments.experiment_index = {{ name }}_rows.experiment_index
{% endfor %}
