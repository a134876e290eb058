version: 2

models:
  - name: ab__power
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
    description: >
      One row per experiment, run length and true lift: the chance that a single look at the primary metric
      finds a difference, under two rules. An experiment has rows once it has enough data to measure its variance.
    data_tests:
      - facetlift.ab_unique_key:
          arguments:
            columns: [experiment_id, metric, days, effect]
      - facetlift.ab_holds:
          name: ab__power_is_a_probability_and_a_prior_adds_none
          arguments:
            expression: power_frequentist between 0 and 1 and power_with_prior between 0 and power_frequentist
      - facetlift.ab_holds:
          name: ab__power_inputs_are_in_range
          arguments:
            expression: days > 0 and units >= 0 and standard_error > 0 and prior_sd > 0
    columns:
      - name: experiment_id
        description: The experiment.
      - name: experiment_name
        description: Its display name.
      - name: metric
        description: Its primary metric.
      - name: metric_label
        description: The metric's display name.
      - name: days
        description: Days of enrolment from the start. Daily to 14, weekly to 84, and planned_days.
      - name: effect
        description: The true lift, from 0.5% to 20%; negative where the metric should decrease.
      - name: units
        description: Units in the compared arms after that many days, as recorded and then at the recent intake.
      - name: standard_error
        description: Of the log ratio of the means with those units, for the least precise comparison. After CUPED.
      - name: prior_sd
        description: The experiment's prior, as in ab__decisions.
      - name: power_frequentist
        description: The chance that the confidence interval excludes 0.
      - name: power_with_prior
        description: The chance that the credible interval under the prior excludes 0. Never the larger of the two.
