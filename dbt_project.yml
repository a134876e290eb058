name: facetlift
version: "0.3.0"
config-version: 2
require-dbt-version: [">=1.12.0", "<2.0.0"]
profile: facetlift

model-paths: [models, python_models]
test-paths: [tests/dbt]
clean-targets: [target]

flags:
  send_anonymous_usage_stats: false

vars:
  # Read only when this folder is the project. Your own project sets these names
  # under `vars: facetlift:`.
  ab_demo:
    ab_exposures: demo_exposures
    ab_events: demo_events
    ab_experiments: demo_experiments
    ab_metrics: demo_metrics
    ab_variations: demo_variations
    ab_conditions: demo_conditions
    ab_experiment_metrics: demo_experiment_metrics
    ab_exposure_dimensions: [platform, channel, language]
    ab_dimension_models: [demo_visitor_tier]
    ab_dimension_labels:
      platform: Platform
      channel: Marketing channel
      language: Language
      tier: Loyalty tier
    ab_as_of: "2026-07-01"
    ab_export_dir: "{{ env_var('FACETLIFT_OUTPUT', 'output') }}/exports"

models:
  facetlift:
    # On any other warehouse the package stands aside, and says so.
    +enabled: &supported "{{ target.type in ('duckdb', 'postgres', 'snowflake', 'bigquery', 'facetlift_spark', 'spark', 'databricks') }}"
    +group: facetlift
    +access: public
    +materialized: ab_table
    # A host sees the ab__* tables. Every other model is private, and hidden from the docs' graph.
    staging: &private
      +access: private
      +docs: {show: false}
    summaries: *private
    planning: *private
    units: *private
    aggregates: *private
    results: *private
    unsupported:
      +enabled: "{{ target.type not in ('duckdb', 'postgres', 'snowflake', 'bigquery', 'facetlift_spark', 'spark', 'databricks') }}"

seeds:
  facetlift:
    +enabled: *supported
    # Reloading into the old table goes by position, and would swap reordered columns.
    +full_refresh: true

data_tests:
  facetlift:
    +enabled: *supported
