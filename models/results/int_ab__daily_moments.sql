select
    as_of_date,
    {{ ab_select_moment_columns() }}
from {{ ref('int_ab__labelled_cells') }} as cells
where grain = 'day'
