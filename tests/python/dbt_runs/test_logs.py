"""Simulated logs as feeds and flag SDKs really write them, each with a known truth. They share one run."""

from datetime import date, timedelta

import pytest
from support.compare import one, where
from support.host import Host
from support.inputs import Inputs, day
from support.traffic import midnight, traffic

EVEN = {"A": 0.1, "B": 0.1}
WIN = {"A": 0.1, "B": 0.15}
DAY, WEEK = {"window_hours": 24}, {"window_hours": 168}


def add_feeds(inputs: Inputs) -> None:
    behind = traffic(inputs, "day_behind", DAY, ended_at=day(39))
    behind.visit(25, 39, 14_000, EVEN, {"A": 23, "B": 2})
    behind.keep_events(lambda at: at < day(39))

    stopped = traffic(inputs, "week_behind", WEEK, ended_at=day(33))
    stopped.visit(19, 33, 14_000, EVEN, {"A": 160, "B": 20})
    stopped.keep_events(lambda at: at < day(33))
    stopped.act("wrong clock", day(38))

    fresh = traffic(inputs, "up_to_date", DAY)
    fresh.visit(26, 40, 3000, EVEN)

    # This shop is open three days a week, and the run comes after two of its closed days.
    office = traffic(inputs, "office_hours", DAY, ended_at=day(38))
    office.visit(30, 38, 1000, {"A": 0, "B": 0})
    office.background(0, 40, 5000)
    office.keep_events(lambda at: (at - day(0)).days % 7 < 3 and 9 <= at.hour < 17)

    for name, is_lost in {
        "renamed": lambda at: at >= day(28),
        "outage": lambda at: day(27) <= at < day(30),
    }.items():
        broken = traffic(inputs, name, DAY, ended_at=day(34))
        broken.visit(20, 34, 5000, EVEN)
        broken.keep_events(lambda at, is_lost=is_lost: not is_lost(at))
        for row in broken.events:
            row["event_name"] = name
        broken.background(20, 40, 2000, event_name="page view")

    for name, begins in {"begins_late": 11, "begins_after": 20}.items():
        late = traffic(inputs, name, DAY, ended_at=day(14))
        late.visit(0, 14, 7000, WIN)
        late.background(0, 40, 4000)
        late.keep_events(lambda at, begins=begins: at >= day(begins))
        late.act("wrong clock", day(-20_000))

    for name, hours in {"dated": 0, "dated_in_tokyo": 9}.items():
        zone = timedelta(hours=hours)
        dated = traffic(inputs, name, DAY, ended_at=day(14))
        dated.visit(
            0, 14, 10_000, WIN, {"A": 20, "B": 1}, when=lambda at, zone=zone: midnight(at + zone) - zone
        )
        for number in range(14, 41):
            dated.events += [{"unit_id": "passer-by", "occurred_at": day(number) - zone}] * 80


def add_assignments(inputs: Inputs) -> None:
    for name, started_at in {"ramp": None, "ramp_mended": day(7)}.items():
        ramp = traffic(inputs, name, started_at=started_at, ended_at=day(14))
        ramp.visit(0, 7, 4000, {"A": 0.05, "B": 0.05}, weights=[95, 5])
        ramp.visit(7, 14, 4000, EVEN)
        ramp.background(14, 40, 1500)
        ramp.experiment.weights({"A": 50, "B": 50} if started_at else {"A": 72.5, "B": 27.5})

    steps = traffic(inputs, "ramp_in_steps", ended_at=day(14))
    for first, last, share in [(0, 3, 1), (3, 6, 10), (6, 9, 25), (9, 14, 50)]:
        steps.visit(first, last, 400 * (last - first), {"A": 0, "B": 0}, weights=[100 - share, share])

    for name, window, winner, definition in [
        ("rollout_28d", 672, "B", {}),
        ("rollout_7d", 168, "B", {}),
        ("rollback", 168, "A", {}),
        ("rollout_declared", 168, None, {"rolled_out_at": day(14)}),
        ("no_rollout", 168, None, {}),
    ]:
        test = traffic(
            inputs, name, {"kind": "count", "window_hours": window}, ended_at=day(14), **definition
        )
        test.background(0, 40, 40)
        for unit, variation, at in test.visit(0, 14, 1000, {"A": 0, "B": 0}):
            while (at := at + timedelta(test.random.expovariate(1.2 if variation == "B" else 1))) < day(22):
                if at >= day(14) and name != "no_rollout":
                    variation = winner or "B"
                test.act(unit, at)
                if test.random.random() < 0.2:
                    test.experiment.expose(unit, variation, at)
        test.background(22, 40, 10_000)

    restart = traffic(
        inputs, "restart", {"kind": "count", "cuped_days": 14}, started_at=day(10), ended_at=day(20)
    )
    for unit, variation, _ in restart.visit(0, 0.1, 600, {"A": 0, "B": 0}):
        restart.experiment.expose(unit, variation, day(10))
        habit = restart.random.choice([5, 10])
        for first, lift in [(-10, 1), (0.1, 1.2), (10.1, 1.2)]:
            for _ in range(round(habit * (lift if variation == "B" else 1))):
                restart.act(unit, day(first + restart.random.randrange(2) * 9))

    redrawn = traffic(inputs, "redrawn", ended_at=day(14))
    redrawn.experiment.weights({"A": 90, "B": 10})
    redrawn.visit(0, 14, 9600, {"A": 0.03, "B": 0.03}, weights=[9, 1])
    for unit, _, at in redrawn.visit(0, 13, 400, {"A": 0.3, "B": 0.3}, weights=[9, 1]):
        redrawn.experiment.expose(unit, redrawn.random.choices("AB", [9, 1])[0], at + timedelta(hours=5))
    redrawn.background(14, 40, 800)


def add_rows(inputs: Inputs) -> None:
    inputs.metric("order")
    inputs.metric("spend", "payment", kind="sum")

    def define(name, *metrics, **columns):
        experiment = inputs.experiment(name, primary_metric=metrics[0], ended_at=day(5), **columns)
        experiment.measure(*metrics)
        return experiment

    default = define("default first", "order", control="a")
    default.weights({"a": 1, "b": 1})
    for variation in "ab":
        for unit in default.arm(variation, 100, 1000, at=day(1))[:200]:
            default.expose(unit, "false", day(1) - timedelta(seconds=1))

    junk = define("junk", "order", control="a")
    for variation, successes, units in [("a", 100, 1000), ("b", 150, 1000), ("junk", 0, 2)]:
        junk.arm(variation, successes, units)

    for name, has_ids, repeated in [
        ("repeats", False, "B"),
        ("with ids", True, "B"),
        ("honest", False, "AB"),
    ]:
        orders = define(name, "spend")
        for variation in "AB":
            for number, unit in enumerate(orders.arm(variation, 0, 1000)[:200]):
                for _ in range(1 + (number < 100 and variation in repeated)):
                    orders.event(unit, "payment", day(0, 1), 10.0)
                    inputs.events[-1]["event_id"] = unit if has_ids else None

    misspelt = define("misspelt", "order")
    misspelt.allow("platform", "web", "andriod")
    for variation in "AB":
        for platform in ("web", "android"):
            misspelt.arm(variation, 10, 100, platform=platform)

    for name, at in {"unreadable": None, "some unreadable": day(0)}.items():
        unreadable = define(name, "order")
        for variation, successes in [("A", 20), ("B", 80)]:
            unreadable.arm(variation, 0, 30, at=None)
            for unit in unreadable.arm(variation, 0, 200, at=at)[:successes]:
                unreadable.event(unit, "order", day(0, 1))

    timeless = traffic(inputs, "timeless_events", ended_at=day(5))
    timeless.visit(0, 5, 400, WIN, when=lambda _: None)


@pytest.fixture(scope="module")
def inputs():
    inputs = Inputs(as_of=day(40), exposure_dimensions=["platform"])
    add_feeds(inputs)
    add_assignments(inputs)
    add_rows(inputs)
    return inputs


@pytest.fixture(scope="module")
def tables(inputs, tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("logs"))
    host.run(inputs, "--select", "+ab__decisions")
    return {name: host.rows(f"ab__{name}") for name in ("posteriors", "health", "decisions", "history")}


def result(tables, name, variation="B"):
    return one(tables["posteriors"], experiment_id=name, dimension="overall", variation=variation)


def checks(tables, name):
    return {(row["check_name"], row["severity"]) for row in where(tables["health"], experiment_id=name)}


def message(tables, name, check):
    return " ".join(row["message"] for row in where(tables["health"], experiment_id=name, check_name=check))


def decision(tables, name):
    return one(tables["decisions"], experiment_id=name)


def entered(inputs, name, first, last):
    rows = where(inputs.exposures, experiment_id=name, variation="B")
    return sum(first <= row["exposed_at"] < last for row in rows)


def holds(row, lift):
    return row["lift_lower"] < lift < row["lift_upper"]


@pytest.mark.parametrize(
    ("name", "first_pending", "found"),
    [("day_behind", 38, set()), ("week_behind", 26, {("stale_events", "warning")})],
)
def test_units_wait_for_a_feed_that_is_behind(inputs, tables, name, first_pending, found):
    row = result(tables, name)
    assert row["pending_units"] == entered(inputs, name, day(first_pending), day(40))
    assert (row["verdict"], row["is_final"], holds(row, 0)) == ("unclear", False, True)
    assert not decision(tables, name)["is_final"]
    assert checks(tables, name) == found


def test_a_feed_that_is_up_to_date_or_closed_is_not_behind(inputs, tables):
    assert result(tables, "up_to_date")["pending_units"] == entered(inputs, "up_to_date", day(39), day(40))
    assert result(tables, "office_hours")["is_final"]
    assert checks(tables, "up_to_date") == set()
    assert checks(tables, "office_hours") == {("no_events", "warning")}


def test_an_event_that_resumes_is_counted_as_logged_and_reported(tables):
    assert result(tables, "outage")["is_final"]
    assert "from 2026-03-28 to 2026-03-30" in message(tables, "outage", "stale_events")


def test_an_event_that_stops_in_a_live_relation_leaves_later_units_pending(inputs, tables):
    row = result(tables, "renamed")
    assert not row["is_final"] and row["mean_lower"] < 0.1 < row["mean_upper"]
    assert row["pending_units"] == pytest.approx(entered(inputs, "renamed", day(27), day(34)), rel=0.03)
    assert "complete only until 2026-03-2" in message(tables, "renamed", "stale_events")


def test_units_from_before_the_events_begin_are_left_out(inputs, tables):
    begins = sorted(row["occurred_at"] for row in inputs.fact_tables["begins_late"])[1]
    row = result(tables, "begins_late")
    assert row["units"] == entered(inputs, "begins_late", begins, day(14))
    assert row["mean_lower"] < 0.15 < row["mean_upper"]
    assert checks(tables, "begins_late") == {("incomplete_events", "warning")}
    assert checks(tables, "begins_after") == {("incomplete_events", "error")}
    assert "Load the older events" in decision(tables, "begins_after")["reason"]


@pytest.mark.parametrize("name", ["dated", "dated_in_tokyo"])
def test_events_without_times_count_from_the_day_of_exposure(inputs, tables, name):
    ordered = sum(row["unit_id"] != "passer-by" for row in inputs.fact_tables[name])
    assert sum(result(tables, name, arm)["successes"] for arm in "AB") == ordered
    assert holds(result(tables, name), 0.5)
    assert checks(tables, name) == {("date_only_events", "warning")}


def test_a_ramp_is_an_error_whatever_the_weights_and_its_remedy_works(tables):
    assert checks(tables, "ramp") == {("split_changed", "error")}
    assert result(tables, "ramp")["verdict"] is None
    assert decision(tables, "ramp")["action"] == "fix_data"
    assert "Set started_at to 2026-03-08" in decision(tables, "ramp")["reason"]
    assert "Set started_at to 2026-03-10" in message(tables, "ramp_in_steps", "split_changed")
    assert checks(tables, "ramp_mended") == set() and holds(result(tables, "ramp_mended"), 0)
    days = where(tables["history"], experiment_id="ramp", variation="B")
    assert {row["verdict"] for row in days if row["as_of_date"] >= date(2026, 3, 8)} == {None}


@pytest.mark.parametrize("name", ["rollout_7d", "rollback", "rollout_declared"])
def test_a_rollout_ends_the_result(inputs, tables, name):
    row = result(tables, name)
    assert row["is_final"] and holds(row, 0.2) and row["pending_units"] > 0.4 * 500
    assert checks(tables, name) == (set() if name == "rollout_declared" else {("rolled_out", "warning")})


def test_a_rollout_before_any_window_closed_leaves_no_result(tables):
    assert result(tables, "rollout_28d")["units"] == 0
    assert "shorter window_hours" in message(tables, "rollout_28d", "rolled_out")
    assert decision(tables, "rollout_28d")["action"] != "ship"


def test_arms_that_stay_apart_after_the_end_are_no_rollout(tables):
    assert result(tables, "no_rollout")["pending_units"] == 0 and checks(tables, "no_rollout") == set()


def test_a_restart_keeps_its_effect_out_of_the_covariate(tables):
    assert result(tables, "restart")["lift"] == pytest.approx(0.2, abs=0.02)


def test_units_that_are_drawn_again_stay_in_their_first_arm(tables):
    assert sum(result(tables, "redrawn", arm)["units"] for arm in "AB") == 10_000
    assert holds(result(tables, "redrawn"), 0)


def test_unlisted_and_stray_variations_are_ignored_and_reported(tables):
    assert [result(tables, "default first", arm)["units"] for arm in "ab"] == [1000, 1000]
    assert result(tables, "junk", "b")["verdict"] == "better"
    for name, variation in [("default first", "'false'"), ("junk", "'junk'")]:
        assert checks(tables, name) == {("unknown_variation", "warning")}
        assert variation in message(tables, name, "unknown_variation")


def test_repeats_count_once_with_ids_and_are_reported_where_they_favour_an_arm(tables):
    assert [result(tables, "with ids", arm)["mean"] for arm in "AB"] == pytest.approx([2, 2])
    assert checks(tables, "with ids") == checks(tables, "honest") == set()
    assert (
        one(tables["health"], experiment_id="repeats", check_name="duplicate_events")["affected_units"] == 100
    )


def test_a_misspelt_allowed_value_is_named(tables):
    assert "'andriod'" in one(tables["health"], experiment_id="misspelt")["message"]


@pytest.mark.parametrize("name", ["unreadable", "some unreadable", "timeless_events"])
def test_many_unusable_rows_are_an_error_that_gives_the_spelling(tables, name):
    assert ("unusable_rows", "error") in checks(tables, name)
    assert {row["verdict"] for row in where(tables["posteriors"], experiment_id=name)} == {None}
    assert decision(tables, name)["action"] == "fix_data"
    assert "2026-03-05 14:19" in decision(tables, name)["reason"]
