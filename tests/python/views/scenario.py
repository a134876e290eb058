"""A small simulated project with names that need escaping, for the tests of every display of results."""

import random
from datetime import timedelta
from itertools import product
from pathlib import Path

from support.host import Host
from support.inputs import Experiment, Inputs, day

# Three experiments of the simulated demo, with one metric and two dimensions, as version 0.1 exported them.
STORED_BY_0_1 = Path(__file__).with_name("stored_by_0_1")
MARKUP = "<img src=x onerror=document.title='run'> **b** [l](x) :red[r] $x$"
JAPANESE = "スマートフォン向けアプリケーション（ベータ版・招待制）"
SPECIAL_CHARACTER_ID = "q1/test & 'more' #2"
SPECIAL_CHARACTER_NAME = "<b>Banner</b> _v2_"
ARABIC = ("الأصلي", "الجديد")
LONG_ARMS = [f"sticky_filter_sidebar_with_collapsed_groups_and_instant_results_rev_0{n}" for n in range(1, 6)]
PLATFORMS = {"desktop": 42, "mobile": 42, MARKUP: 8, JAPANESE: 8}
CHANNELS = {"search": 30, "email": 25, "=1+1": 15, "007": 12, "constructor": 10, "radio": 4, "print": 4}


def create_inputs() -> Inputs:
    """Return the inputs. One experiment helps desktop and hurts mobile.

    Others are running, have a health error, have only a control, or have not started.
    Two more test the layout: six arms with long names where lower is better, and arms named in Arabic.
    One has only pending units, and one is imbalanced within each segment but not overall.
    """
    rows = Inputs(as_of=day(20), exposure_dimensions=["platform", "channel"])
    rows.metric("booking", label="Booking rate")
    rows.metric("revenue", "booking", label="Revenue per visitor", kind="sum")
    rows.metric("errors", "booking", label="Error rate", direction="decrease")
    rows.metric("spend", "booking", label="Spend per visitor", kind="sum", cuped_days=7)
    rows.metrics.append(
        {
            "metric": "order_value",
            "label": "Order value",
            "kind": "ratio",
            "numerator": "spend",
            "denominator": "booking",
        }
    )
    rows.metric("large_order", "booking", label="Large orders", kind="quantile", quantile=0.9)
    rows.metric("slow_booking", "booking", label="Booking in a week", window_hours=168)
    generator = random.Random(6)

    def define_experiment(experiment_id: str, name: str, start: int, **columns: object) -> Experiment:
        columns = {"primary_metric": "booking", **columns}
        experiment = rows.experiment(experiment_id, name=name, started_at=day(start), **columns)
        experiment.measure("spend" if "owner" in columns else "revenue")
        return experiment

    def enroll(experiment: Experiment, variation: str, units: int, days: range, **rates: float) -> None:
        for index in range(units):
            unit, exposed_at = f"{variation}{index}", day(days[index % len(days)], 9)
            platform, channel = (
                generator.choices(list(v), list(v.values()))[0] for v in (PLATFORMS, CHANNELS)
            )
            experiment.expose(unit, variation, exposed_at, platform=platform, channel=channel)
            if generator.random() < rates.get(platform, 0.2):
                experiment.event(unit, "booking", exposed_at, generator.uniform(20, 80))

    menu = define_experiment("filter_menu", "New filter menu", 0, ended_at=day(10))
    enroll(menu, "A", 4000, range(10))
    enroll(menu, "B", 4000, range(10), desktop=0.4, mobile=0.12)
    banner = define_experiment(SPECIAL_CHARACTER_ID, SPECIAL_CHARACTER_NAME, 15, planned_days=21)
    for variation in ("A", "<i>B</i>", "C"):
        enroll(banner, variation, 400, range(15, 20))
    broken = define_experiment("checkout", "Short checkout", 2, ended_at=day(12))
    enroll(broken, "A", 1000, range(2, 12))
    enroll(broken, "B", 800, range(2, 12), desktop=0.5)
    enroll(define_experiment("solo", "Control only", 18), "A", 30, range(18, 20))
    define_experiment("next_month", "Next month", 40)
    six = define_experiment(
        "six_arms", "Six arms", 16, planned_days=28, primary_metric="errors", owner="Search team"
    )
    for variation in ("A", *LONG_ARMS):
        enroll(six, variation, 500, range(16, 20), mobile=0.6 if variation == LONG_ARMS[0] else 0.2)
    arabic = define_experiment(
        "arabic", "Arabic arms", 1, control=ARABIC[0], ended_at=day(9), owner="Growth", decision="Dropped"
    )
    arabic.measure("order_value", "large_order")
    enroll(arabic, ARABIC[0], 900, range(1, 9))
    enroll(arabic, ARABIC[1], 900, range(1, 9), desktop=0.1, mobile=0.1)
    for variation in ARABIC:  # as many customers with a history in each arm
        for event in [event for event in rows.events if event["unit_id"].startswith(f"arabic/{variation}")][
            :60
        ]:
            rows.events.append({**event, "occurred_at": event["occurred_at"] - timedelta(days=1)})
    pending = rows.experiment(
        "pending", name="Zoë's menu", started_at=day(18), primary_metric="slow_booking", owner="ana"
    )
    pending.measure("slow_booking")
    for variation in "AB":
        enroll(pending, variation, 150, range(18, 20))
    crossed = define_experiment("crossed", "İstanbul home page banner", 16, planned_days=28, owner="Ana")
    crossed.measure("slow_booking")
    for variation, platform, channel in product("AB", ["desktop", "mobile"], ["search", "email"]):
        unit_count = 300 if (variation == "A") ^ (platform == "desktop") ^ (channel == "search") else 150
        crossed.arm(
            variation,
            unit_count // 3,
            unit_count,
            at=day(17),
            event="booking",
            platform=platform,
            channel=channel,
        )
    return rows


def build_exports(host: Host, rows: Inputs) -> Path:
    """Run dbt, and return the directory of exports."""
    exports = host.folder / "exports"
    labels = {"platform": "Platform", "channel": "Marketing channel"}
    host.run(rows, settings={"ab_export_dir": str(exports), "ab_dimension_labels": labels})
    return exports
