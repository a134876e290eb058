{{ config(post_hook="{{ ab_check_source('events', 'stale.has_activation') }}") }}

{{ ab_select_activations(
    ab_select_stale_experiments(),
    ref('int_ab__first_exposures'),
    ref('int_ab__aliases') if ab_has_identities(),
    ref('int_ab__events'),
    ab_read_plan().stale,
) }}
