"""Every kind of metric and of unit against the plain-Python recount, on seeded messy inputs."""

from random import Random

import pytest
from support.compare import one, where
from support.host import Host
from support.messy_team import random_identity, team_inputs
from support.outputs import COUNTING, assert_matches_recount


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    host, inputs = Host(tmp_path_factory.mktemp("team")), team_inputs(seed=0, experiments=4)
    inputs.metric_filters.append({"metric": "footwear", "attribute": "category", "value": "sandles"})
    inputs.metric("load_value", "loads", kind="sum")
    inputs.experiment_dimensions.append({"experiment_id": "Schools", "dimension": "plattform"})
    host.run(inputs, command="build", ab_batch_rows=400)
    return host, inputs


def test_a_full_build_equals_the_recount(built):
    assert_matches_recount(*built)


def test_the_inputs_reach_the_hard_cases(built):
    rows = built[0].rows("ab__moments")
    for column in ("pending_clusters", "covariance_dw", "quantile_error"):
        assert {bool(row[column]) for row in rows} == {True, False}, column
    assert any(row["clusters"] and row["quantile_error"] for row in rows)
    assert any(row["units"] for row in where(rows, kind="ratio", denominator_units=0))


def test_names_that_match_nothing_are_reported(built):
    health = built[0].rows("ab__health")
    assert (
        "category 'sandles'" in one(health, check_name="unknown_filter_value", metric="footwear")["message"]
    )
    assert len(where(health, check_name="unknown_filter_value")) == 1
    assert "'value', but loads" in one(health, check_name="missing_event_column")["message"]
    assert one(health, check_name="unknown_dimension")["dimension"] == "plattform"
    assert one(health, check_name="missing_cluster", experiment_id="Schools")["affected_units"] > 0
    assert not where(health, check_name="missing_cluster", experiment_id="Plain")
    assert not where(health, check_name="unknown_unit_type")


def test_late_logins_are_counted_by_a_plain_run(built):
    host, inputs = built
    before, random = host.rows("ab__moments"), Random(0)
    inputs.identities += [random_identity(random) for _ in range(10)]
    host.run(inputs, *COUNTING)
    assert host.rows("ab__moments") != before
    assert_matches_recount(host, inputs)
