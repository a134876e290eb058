version: 2

models:
  - name: ab__decisions
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
    description: >
      One row per experiment: what to do today, judged on its primary metric. Stopping is a decision, not
      proof, and stopping early costs precision. `evidence` and `interval_width_ratio` say how much of each.
    data_tests:
      - facetlift.ab_unique_key:
          arguments:
            columns: [experiment_id]
      - facetlift.ab_holds:
          name: ab__decisions_action_is_known_and_explained
          arguments:
            expression: >
              action in (
                'fix_data', 'review_guardrail', 'stop_harm', 'keep_running',
                'ship_to_segments', 'too_close', 'ship', 'keep_control'
              )
              and length(reason) > 0
      - facetlift.ab_holds:
          name: ab__decisions_choice_names_a_variation_and_its_evidence
          arguments:
            expression: >
              action in ('keep_running', 'stop_harm', 'fix_data')
              or (variation is not null and evidence in ('clear', 'best_guess'))
      - facetlift.ab_holds:
          name: ab__decisions_final_result_is_decided
          arguments:
            expression: not (is_final and action = 'keep_running')
      - facetlift.ab_holds:
          name: ab__decisions_evsi_is_between_zero_and_evpi
          arguments:
            expression: evsi is null or (evsi between 0 and evpi and prob_decision_changes between 0 and 1)
      - facetlift.ab_holds:
          name: ab__decisions_lift_is_inside_its_interval
          arguments:
            expression: shrunk_lift is null or shrunk_lift between shrunk_lift_lower and shrunk_lift_upper
      - facetlift.ab_holds:
          name: ab__decisions_prior_and_days_are_in_range
          arguments:
            expression: prior_sd > 0 and days_remaining >= 0
      - facetlift.ab_holds:
          name: ab__decisions_harm_and_splits_are_named
          arguments:
            expression: >
              (action = 'stop_harm') = (harmful_variations is not null)
              and (action = 'ship_to_segments') = (rollout_dimension is not null)
    columns:
      - name: experiment_id
        description: The experiment.
      - name: experiment_name
        description: Its display name.
      - name: metric
        description: Its primary metric; null if none is usable.
      - name: metric_label
        description: The metric's display name.
      - name: action
        description: >
          The first that applies of fix_data, review_guardrail, stop_harm, keep_running, ship_to_segments,
          too_close, ship and keep_control.
      - name: variation
        description: >
          The leader: the challenger with the best posterior mean if that passes min_lift, else the control.
          Where the best plan is a split, the challenger that it gives the most traffic. Null for fix_data,
          and while there is too little data for any arm to lead.
      - name: evidence
        description: >
          clear where the verdict's test and the shrunken interval both put the leader above min_lift, or
          every challenger below it. Otherwise best_guess. Null where variation is.
      - name: reason
        description: The decision in two to four sentences, for a product manager. Plain text.
      - name: compared_variation
        description: The arm that the lift columns describe. It is the best challenger over all traffic.
      - name: is_final
        description: >
          The experiment has ended, and no window is still open on the primary metric or on a guardrail of a
          variation that would be given.
      - name: prior_sd
        description: The standard deviation of the prior on the log ratio of the means; 0.05 is about a 5% lift.
      - name: prior_source
        description: setting (ab_prior_sd), learned (from earlier experiments on this metric) or default.
      - name: prior_experiments
        description: The experiments that a learned prior comes from; otherwise 0.
      - name: shrunk_lift
        description: >
          The lift from giving compared_variation to everyone, shrunk towards 0. Signed like lift, so a
          fall is negative in either direction. This and the EVSI columns are null with too little data, and
          where a mean is near or across zero.
      - name: shrunk_lift_lower
        description: The lower end of its credible interval.
      - name: shrunk_lift_upper
        description: The upper end of its credible interval.
      - name: evpi
        description: The expected loss from taking the leader now, as a fraction of the metric.
      - name: evsi
        description: The part of evpi that the rest of the run is expected to avoid.
      - name: evsi_threshold
        description: The evsi at or under which to stop. It is ab_evsi_tolerance times the prior's mean absolute effect.
      - name: prob_decision_changes
        description: The chance that the rest of the run changes the leader.
      - name: loss_avoided_if_changed
        description: The expected gain if it does, evsi over prob_decision_changes; 0 where it cannot.
      - name: days_remaining
        description: >
          The days of enrolment that evsi weighs, whatever the action. Once enrolment has ended, the days until
          the last window closes. 0 when final.
      - name: days_to_decision
        description: >
          For keep_running, the median days until the rule stops and the guardrails can be checked. Null
          where it waits for a plan by segment, or for doubt about a guardrail to clear.
      - name: daily_units
        description: New units a day, all arms together, over the last seven complete days of enrolment.
      - name: weekly_difference
        description: >
          shrunk_lift in conversions, events or the metric's unit, for a week of daily_units. Null for
          too_close, for a ratio or quantile, and where the units came all at once.
      - name: weekly_value_of_waiting
        description: evsi in the same terms.
      - name: interval_width_ratio
        description: The width of shrunk_lift's interval now, over its width at the end of the run. 1.3 is 30% wider.
      - name: variance_reduction
        description: The share of variance that CUPED removed for compared_variation; null without CUPED.
      - name: days_saved_by_cuped
        description: The further days that the same precision would have taken without CUPED; null without CUPED.
      - name: min_lift
        description: The break-even, from ab_experiments. It is signed so that positive is good.
      - name: prob_passes_break_even
        description: The chance that the true lift of compared_variation passes min_lift.
      - name: fitted_prior_sd
        description: >
          prior_sd, widened where the experiment's own lift shows it to be too narrow. shrunk_lift and the EVSI
          columns use it. It equals prior_sd where that is a setting.
      - name: harmful_variations
        description: For stop_harm, the variations to switch off, separated by a comma and a space.
      - name: rollout_dimension
        description: For ship_to_segments, the dimension whose segments ab__rollouts lists.
      - name: rollout_lift
        description: For ship_to_segments, the expected lift over all traffic from following ab__rollouts.
      - name: rollout_evsi
        description: >
          What the rest of the run is worth to a plan by segment, on the scale of evsi; 0 where no dimension
          is likely to matter. The rule does not stop while it is above evsi_threshold.
      - name: owner
        description: Who is to act, from ab_experiments.
      - name: decision
        description: What the team did, from ab_experiments.
      - name: needs_action
        description: >
          The action is not keep_running, no decision is recorded, and the result is not final or became so in
          the last 14 days.
      - name: as_of
        description: The instant that the row stands for, in UTC.
