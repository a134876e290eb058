"""Quick versions of the validation of the stopping rule."""

import numpy as np
import pytest

from facetlift.stats.futures import simulate_median_days_to_stop, simulate_run
from facetlift.stats.stopping import DEFAULT_TOLERANCE, first_stop
from validation import asos_replay, stopping_rule


def test_the_published_simulation():
    run = stopping_rule.simulate_published(30_000)
    assert np.median(run.days_saved) == 11
    assert np.abs(run.days_saved_by_decile() - stopping_rule.PUBLISHED_DECILES).max() <= 1
    at_stop, at_end = (run.error**2).mean(axis=1)
    assert at_stop > 1.5 * at_end


@pytest.mark.parametrize("world", stopping_rule.WORLDS)
def test_the_default_tolerance_keeps_the_true_gain(world):
    run = stopping_rule.simulate(*stopping_rule.WORLDS[world], DEFAULT_TOLERANCE, 5_000)
    assert run.share_of_gain >= 0.95
    assert run.share_of_days < 0.7


@pytest.mark.parametrize("metric", [1, 2])
def test_asos_replay_takes_half_the_days_for_most_of_the_gain(real_data, metric):
    days, gain = asos_replay.compute_shares(asos_replay.Replay(real_data, metric).outcomes())
    assert days <= 0.52
    assert gain >= 0.95


def test_forecast_matches_the_median_simulated_wait():
    count, rng, days = 4_000, np.random.default_rng(1), np.arange(7.0, 22)
    looks = simulate_run(rng.normal(0, 0.05 / np.sqrt(2), (count, 2)), np.array(0.002), days, 0.05, rng)
    wait = first_stop(looks, days)
    running = np.flatnonzero(wait > 0)
    clock = (np.full(len(running), value) for value in (14.0, False, 7.0, np.inf, DEFAULT_TOLERANCE))
    forecast = simulate_median_days_to_stop(looks[0].take(running), *clock)
    assert np.mean(wait[running] < forecast) < 0.55
    assert np.mean(wait[running] > forecast) < 0.55
    assert np.corrcoef(forecast, wait[running])[0, 1] > 0.2
