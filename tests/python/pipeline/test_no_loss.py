"""After any sequence of purges, edits and killed runs, a final result is complete or is marked as kept.

The plan and the rule for stored results are the product's. Plain Python stands in for the counting models.
"""

from collections import Counter
from dataclasses import replace
from random import Random

from support.planning import load_inputs, summarize_inputs
from support.purges import EXPERIMENT, Scenario, count_volumes, generate_complete_inputs, is_within_tolerance

from facetlift.pipeline import records
from facetlift.pipeline.plan import plan_refresh
from facetlift.pipeline.results import create_results_table
from facetlift.pipeline.retention import Refresh
from facetlift.pipeline.state import StoredExperiment, StoredMetric
from facetlift.refresh.volumes import create_volume_key

SEQUENCE_COUNT = 500
STEP_COUNT = 5


def count_stale_metrics(inputs, project, plan, stored):
    """`units` and `nonzero_units` of each stored metric hold its two volumes."""
    metrics, volumes, is_final = {}, {}, plan.window.ended_us < project.settings.as_of
    for row in (row for row in inputs.metrics if row["metric"] in plan.stale_keys):
        own = plan.metrics[row["metric"]]
        unit_count, event_count = count_volumes(inputs, row)
        volumes[create_volume_key("units", plan.definition_hash)] = unit_count
        volumes[create_volume_key("events", own.definition_hash)] = event_count
        metrics[row["metric"]] = StoredMetric(
            *(own.fingerprint, own.definition_hash, [row["event_name"]], "count", None, None, None, 24, None),
            *(own.window.measured_until_us, is_final, None, unit_count, 0, event_count, 0),
        )
    state = replace(stored, metrics=stored.metrics | metrics, until_us=plan.window.until_us)
    return Refresh(
        state,
        volumes,
        set(volumes) if is_final else set(),
        plan.sources,
        plan.fingerprint,
        project.settings.as_of,
    )


def run_once(inputs, states, *, is_full_refresh=False):
    """Return the states that the run stores, and the rows of int_ab__results by type."""
    project = load_inputs(inputs, is_full_refresh=is_full_refresh)
    plan = plan_refresh(summarize_inputs(inputs, project), states)
    refreshes = {
        each.key: count_stale_metrics(inputs, project, each, states.get(each.key, StoredExperiment()))
        for each in plan.experiments
        if each.stale_keys and each.key == EXPERIMENT
    }
    rows = records.group_records(
        create_results_table(project, plan, states, refreshes, (), {}), "record_type"
    )
    return {
        row["experiment_key"]: records.load_json(StoredExperiment, row["state"]) for row in rows["state"]
    }, rows


def test_no_sequence_loses_a_final_result():
    outcomes = Counter()
    for seed in range(SEQUENCE_COUNT):
        random = Random(seed)
        scenario = Scenario(generate_complete_inputs(random, 120), random)
        states, _ = run_once(scenario.complete, {})
        for step in range(STEP_COUNT):
            scenario.apply_random_step()
            if random.random() < 0.1:
                continue  # A killed run stores nothing.
            before, inputs = states[EXPERIMENT], scenario.build_inputs(is_purged=True)
            states, rows = run_once(inputs, states, is_full_refresh=random.random() < 0.2)
            state, complete = states[EXPERIMENT], scenario.build_inputs(is_purged=False)
            assert before.metrics.keys() <= state.metrics.keys(), (seed, step)
            if inputs.experiments[0]["experiment_id"] != EXPERIMENT:
                assert state.metrics == before.metrics, (seed, step)
            elif state.is_kept:
                assert state.metrics == before.metrics and scenario.purges, (seed, step)
                assert "inputs_purged" in [row["check_name"] for row in rows["finding"]], (seed, step)
                outcomes["kept"] += 1
            else:
                for metric in (row for row in complete.metrics if state.metrics[row["metric"]].is_final):
                    stored = state.metrics[metric["metric"]]
                    volumes = (stored.units, stored.nonzero_units)
                    assert is_within_tolerance(volumes, count_volumes(complete, metric)), (seed, step)
                outcomes["refreshed"] += 1
    assert min(outcomes["kept"], outcomes["refreshed"]) > SEQUENCE_COUNT
