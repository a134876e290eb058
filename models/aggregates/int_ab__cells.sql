select * from {{ ref('int_ab__segment_cells') }} as segment_cells
union all
select * from {{ ref('int_ab__day_cells') }} as day_cells
