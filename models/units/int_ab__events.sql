{% set scan = ab_read_plan().events %}

{{ ab_select_events(scan.from_us, scan.until_us) }}
