"""What the dbt Python models call: the engine's frames in, the engine's frame out."""

from typing import Any

import pandas as pd
import pyarrow as pa

from facetlift import planning, schemas
from facetlift.analysis import segments
from facetlift.analysis.densities import densities as density_points
from facetlift.analysis.health import findings as find_faults
from facetlift.analysis.history import history as daily_posteriors
from facetlift.analysis.tables import Tables
from facetlift.decisions import comparisons, rule, traffic
from facetlift.decisions.rollouts import SCHEMA as ROLLOUTS
from facetlift.engines import exports as parquet
from facetlift.engines import frames
from facetlift.engines.base import Frame
from facetlift.engines.frames import Session
from facetlift.engines.self_check import require_right_answers
from facetlift.inputs.cells import read_cells
from facetlift.pipeline import steps

_STATES = "(check_name is null)"
_COUNTED_ROWS = {"cells": (["*"], "dimension_b = 0"), "history": (steps.HISTORY_COLUMNS, "true")}
_METRIC_TERMS = ("experiment_id", "metric", "margin", "window_hours", "measured_until", "cap_quantile")
_OVERALL_ROWS = "dimension = 'overall'"
# Of the other metrics' segments, a reason names only those with a verdict.
_DECIDING_ROWS = f"{_OVERALL_ROWS} or is_primary or is_guardrail or verdict in ('better', 'worse')"


def build_config(inputs: Frame, stored: Frame, checks: Frame, session: Session) -> Frame:
    """Validate the dialect, the settings and the definitions. Raise InputError for the first fault."""
    engine = frames.get_engine(session)
    require_right_answers(engine.collect(checks))
    return engine.create(
        steps.validate_inputs(engine.collect(inputs), engine.collect(stored, where=_STATES)).to_reader()
    )


def build_plan(config: Frame, stored: Frame, summaries: list[Frame], session: Session) -> Frame:
    engine = frames.get_engine(session)
    tables = [engine.collect(config), engine.collect(stored, where=_STATES), *map(engine.collect, summaries)]
    return engine.create(steps.create_plan(*tables).to_reader())


def build_results(
    config: Frame, stored: Frame, plan: Frame, counted: dict[str, Frame], session: Session
) -> Frame:
    engine = frames.get_engine(session)
    tables = {name: engine.collect(frame, *_COUNTED_ROWS.get(name, ())) for name, frame in counted.items()}
    results = steps.settle_results(
        engine.collect(config),
        engine.collect(stored, where=_STATES),
        engine.collect(stored, ["experiment_id", "check_name"], f"not {_STATES}"),
        engine.collect(plan, steps.PLAN_COLUMNS, "record_type in ('refresh_plan', 'counting_plan', 'slot')"),
        tables,
    )
    return engine.create(results.to_reader())


def build_posteriors(moments: Frame, this: Any, session: Session) -> Frame:
    return _map_changed(moments, this, session, _posteriors, schemas.POSTERIORS)


def build_densities(moments: Frame, this: Any, session: Session) -> Frame:
    return _map_changed(moments, this, session, density_points, schemas.DENSITIES)


def build_history(daily_moments: Frame, this: Any, session: Session) -> Frame:
    return _map_changed(daily_moments, this, session, daily_posteriors, schemas.HISTORY)


def build_health(moments: Frame, results: Frame, session: Session) -> Frame:
    findings = frames.map_experiments(moments, session, find_faults, schemas.HEALTH)
    engine = frames.get_engine(session)
    return engine.append(findings, engine.collect(results, schemas.HEALTH.names, "record_type = 'finding'"))


def build_dimension_effects(posteriors: Frame, this: Any, session: Session) -> Frame:
    return _map_changed(posteriors, this, session, segments.dimension_effects, segments.DIMENSION_EFFECTS)


def build_decisions(
    experiments: Frame, posteriors: Frame, history: Frame, health: Frame, results: Frame, session: Session
) -> Frame:
    inputs = _all_experiments(experiments, posteriors, history, health, session, _DECIDING_ROWS)
    inputs.append(frames.collect(results, session, columns=_METRIC_TERMS, where="record_type = 'metric'"))
    return frames.create(rule.decisions(*inputs), session, rule.SCHEMA)


def build_rollouts(
    decided: Frame,
    experiments: Frame,
    posteriors: Frame,
    history: Frame,
    health: Frame,
    results: Frame,
    session: Session,
) -> Frame:
    if frames.collect(decided, session, columns=["action"], where="action = 'ship_to_segments'").empty:
        return frames.create(pd.DataFrame(), session, ROLLOUTS)
    inputs = _all_experiments(experiments, posteriors, history, health, session, _DECIDING_ROWS)
    inputs.append(frames.collect(results, session, columns=_METRIC_TERMS, where="record_type = 'metric'"))
    return frames.create(rule.rollouts(*inputs), session, ROLLOUTS)


def build_power(
    experiments: Frame, posteriors: Frame, history: Frame, health: Frame, session: Session
) -> Frame:
    inputs = _all_experiments(experiments, posteriors, history, health, session, _OVERALL_ROWS)
    return frames.create(planning.power_table(*inputs), session, planning.POWER_SCHEMA)


def build_exports(outputs: dict[str, Frame], settings: Frame, this: Any, session: Session) -> Frame:
    """Write the Parquet copies, if `ab_export_dir` is set. `this` is the model's `dbt.this`."""
    (run,) = frames.get_engine(session).collect(settings).to_pylist()
    writer = parquet.Writer(run["target_name"], run["database_name"], run["schema_name"])
    # Under --defer the settings can be another target's, whose folder this one must not write to.
    is_own = (writer.database, writer.schema) == (this.database, this.schema)
    files = pd.DataFrame()
    if run["export_dir"] and is_own:
        files = parquet.export(
            frames.get_engine(session), outputs, run["export_dir"], writer, run["last_path"]
        )
    return frames.create(files, session, parquet.SCHEMA)


def _map_changed(
    frame: Frame, this: Any, session: Session, compute: frames.Compute, schema: pa.Schema
) -> Frame:
    """Skip the experiments whose rows in `this` are kept: see macros/materializations/incremental.sql."""
    prefix, name, suffix = repr(this).rpartition(this.identifier)
    changed = frames.get_engine(session).exclude_experiments(frame, f"{prefix}int_{name}_unchanged{suffix}")
    return frames.map_experiments(changed, session, compute, schema)


def _posteriors(moments: pd.DataFrame) -> pd.DataFrame:
    return Tables(read_cells(moments)).table


def _all_experiments(
    experiments: Frame, posteriors: Frame, history: Frame, health: Frame, session: Session, where: str
) -> list[pd.DataFrame]:
    """Unbatched, since each experiment's prior is learned from the others. `where` picks the posteriors."""
    columns = [name for name in comparisons.COLUMNS if name in schemas.POSTERIORS.names]
    return [
        frames.collect(experiments, session),
        frames.collect(posteriors, session, columns=columns, where=where),
        frames.collect(history, session, columns=traffic.HISTORY_COLUMNS, where="is_primary"),
        frames.collect(health, session),
    ]
