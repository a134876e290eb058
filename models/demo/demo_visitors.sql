-- The planted truths. Sizes are thousands of visitors, days count from 2026-01-01, lifts are percentages.
-- Tablets respond as desktops do.
{% set columns = [
    'experiment_id', 'variation', 'thousands', 'first_day', 'run_days',
    'desktop_lift', 'mobile_lift', 'basket_lift', 'support_lift',
] %}
{% set planted = [
    ('aa_check', 'control', 15, 4, 14, 0, 0, 0, 0),
    ('aa_check', 'copy', 15, 4, 14, 0, 0, 0, 0),
    ('one_page_checkout', 'control', 20, 25, 14, 0, 0, 0, 0),
    ('one_page_checkout', 'one_page', 20, 25, 14, 20, 20, 0, 0),
    ('hero_image', 'control', 14, 46, 14, 0, 0, 0, 0),
    ('hero_image', 'beach', 14, 46, 14, 25, 25, 0, 0),
    ('hero_image', 'city', 14, 46, 14, 0, 0, 0, 0),
    ('price_alerts', 'control', 15, 67, 14, 0, 0, 0, 0),
    ('price_alerts', 'alerts', 15, 67, 14, 35, 35, 0, 0),
    ('urgency_message', 'control', 12, 88, 14, 0, 0, 0, 0),
    ('urgency_message', 'countdown', 12, 88, 14, 25, 25, 0, 60),
    ('trip_bundles', 'control', 14, 109, 14, 0, 0, 0, 0),
    ('trip_bundles', 'bundles', 14, 109, 14, 0, 0, 20, 0),
    ('search_ranking', 'control', 5, 130, 7, 0, 0, 0, 0),
    ('search_ranking', 'personalised', 4, 130, 7, 0, 0, 0, 0),
    ('filter_menu', 'control', 40, 144, 21, 0, 0, 0, 0),
    ('filter_menu', 'sidebar', 40, 144, 21, 20, -20, 0, 0),
    ('loyalty_banner', 'control', 15, 168, 28, 0, 0, 0, 0),
    ('loyalty_banner', 'banner', 15, 168, 28, 2, 2, 0, 0),
] %}

with arms as (
    {{ facetlift.ab_select_rows(columns, planted) }}
),

-- Each arm holds one ticket for each thousand of its visitors.
ticketed_arms as (
    select
        *,
        sum(thousands) over (order by experiment_id, variation) as next_ticket
    from arms
),

{% set tickets = 313 %}

seeded as (
    select
        n as unit_id,
        {{ facetlift.demo_random('visitor', 2147483579, seed='n * 6007') }} as seed
    from {{ facetlift.ab_generate_series(tickets * 1000) }} as numbers
),

draws as (
    select
        *,
        {{ facetlift.demo_random('arm', tickets) }} as ticket,
        {{ facetlift.demo_random('platform', 100) }} as platform_draw,
        {{ facetlift.demo_random('channel', 100) }} as channel_draw,
        {{ facetlift.demo_random('language', 100) }} as language_draw,
        {{ facetlift.demo_random('regular', 100) }} < 8 as is_regular,
        {{ facetlift.demo_random('search', 100) }} < 40 as does_search
    from seeded
),

visitors as (
    select
        draws.unit_id,
        draws.seed,
        draws.is_regular,
        draws.does_search,
        arms.*,
        {{ facetlift.demo_pick('platform_draw', {'desktop': 48, 'mobile': 44, 'tablet': 8}) }} as platform,
        {{ facetlift.demo_pick('channel_draw', {'search': 40, 'direct': 30, 'social': 18, 'email': 12}) }} as channel,
        {{ facetlift.demo_pick('language_draw', {
            'English': 34, 'Deutsch': 16, 'Español': 13, 'Français': 10, '日本語': 8, 'Italiano': 5,
            'Português': 4, 'Nederlands': 3, 'Polski': 2, '한국어': 2, 'Ελληνικά': 1, 'Svenska': 1
        }) }} as language
    from draws
    inner join ticketed_arms as arms
        on draws.ticket >= arms.next_ticket - arms.thousands and draws.ticket < arms.next_ticket
)

select
    unit_id,
    seed,
    experiment_id,
    variation,
    platform,
    channel,
    language,
    is_regular,
    does_search,
    1767225600 + first_day * 86400 + {{ facetlift.demo_random('arrival', '(run_days * 86400)') }} as arrival_second,
    -- Chances are out of 10,000: a base percentage times 100 plus the lift.
    case when is_regular then 60 when platform = 'mobile' then 5 else 7 end * (100 + case
        -- Price alerts appear on the search page, so they cannot move anyone who stays away from it.
        when experiment_id = 'price_alerts' and not does_search then 0
        when platform = 'mobile' then mobile_lift
        else desktop_lift
    end) as booking_chance,
    3 * (100 + support_lift) as support_chance,
    case when is_regular then 30000 else 8000 end
    + {{ facetlift.demo_random('basket', 'case when is_regular then 60000 else 24000 end') }} as usual_cents,
    basket_lift
from visitors
