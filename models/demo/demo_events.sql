with visitors as (
    select * from {{ ref('demo_visitors') }}
),

searches as (
    select
        unit_id,
        'search' as event_name,
        arrival_second + 120 as event_second,
        {{ facetlift.ab_cast('null', 'bigint') }} as cents
    from visitors
    where does_search
),

bookings as (
    select
        unit_id,
        'booking' as event_name,
        arrival_second + 300 + {{ facetlift.demo_random('hours', 44) }} * {{ facetlift.demo_random('pace', 3600) }}
            as event_second,
        {{ facetlift.ab_divide('(usual_cents * (100 + basket_lift))', 100) }} as cents
    from visitors
    where {{ facetlift.demo_random('booking', 10000) }} < booking_chance
),

chances as (
    select
        visitors.*,
        numbers.n
    from visitors
    cross join {{ facetlift.ab_generate_series(3) }} as numbers
    where visitors.is_regular
),

-- Regulars also booked before the experiment, at their usual price. CUPED feeds on that.
earlier_bookings as (
    select
        unit_id,
        'booking' as event_name,
        arrival_second - 1 - {{ facetlift.demo_random('earlier time', 60 * 86400, seed='seed + n') }} as event_second,
        usual_cents as cents
    from chances
    where {{ facetlift.demo_random('earlier booking', 100, seed='seed + n') }} < 75
),

support_contacts as (
    select
        unit_id,
        'support_contact' as event_name,
        arrival_second + 600 + {{ facetlift.demo_random('support time', 86400) }} as event_second,
        {{ facetlift.ab_cast('null', 'bigint') }} as cents
    from visitors
    where {{ facetlift.demo_random('support', 10000) }} < support_chance
),

events as (
    select * from searches
    union all
    select * from bookings
    union all
    select * from earlier_bookings
    union all
    select * from support_contacts
)

select
    unit_id,
    event_name,
    {{ facetlift.ab_to_timestamp('(event_second * 1000000)') }} as occurred_at,
    {{ facetlift.ab_cast('cents', 'double') }} / 100 as value
from events
