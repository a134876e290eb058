"""docs/recipes.md as one project, over a simulated shop in which only the checkout has an effect."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from install.guides import build_script, read_page
from support.project import REPOSITORY

pytestmark = pytest.mark.install

DRAW = "hash(hash(context_key, {})) % 100"
OWN_FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "packages.yml": f"packages: [{{local: {REPOSITORY}}}]",
    "models/visits.sql": f"""
        select
            'c' || range as context_key,
            timestamp '2026-03-01' + to_seconds(range * 61) as seen_at,
            seen_at >= '2026-03-24' or {DRAW.format(1)} < if(seen_at < '2026-03-08', 5, 50) as has_checkout
        from range(42000)""",
    "models/flag_evaluations.sql": f"""
        select
            flag_key, context_key, seen_at as evaluated_at, 'web' as platform,
            flag_key != 'dark_mode' as in_experiment,
            case flag_key
                when 'checkout' then if(has_checkout, 'on', 'off')
                when 'holdout' then if({DRAW.format(2)} < 5, 'held_out', 'launches')
                else if({DRAW.format(3)} < 50, 'on', 'off')
            end as variation_name
        from {{{{ ref('visits') }}}},
            unnest(['checkout', 'banner', 'holdout', 'dark_mode']) as flags(flag_key)
        union all
        select 'banner', 'anonymous', seen_at, 'web', true, 'on' from {{{{ ref('visits') }}}}""",
    "models/raw_orders.sql": f"""
        select
            context_key as customer_id, context_key as order_id,
            timezone('America/New_York', timezone('UTC', seen_at + interval 10 minutes)) as ordered_at
        from {{{{ ref('visits') }}}}, range(2)
        where {DRAW.format(4)} < if(has_checkout, 15, 10)""",
    "models/customers.sql": f"""
        select
            context_key as customer_id, timestamp '2026-01-01' as updated_at,
            if({DRAW.format(5)} < 30, 'pro', 'free') as plan
        from {{{{ ref('visits') }}}}""",
}


def test_the_recipes_find_the_planted_effect_and_no_fault(tmp_path):
    for name, text in OWN_FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "dbt deps\n" + build_script(read_page("docs/recipes.md"))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "DBT_PROFILES_DIR": "."},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:]

    posteriors, health = (
        pd.read_parquet(tmp_path / f"exports/ab__{name}.parquet") for name in ("posteriors", "health")
    )
    overall = posteriors.query("dimension == 'overall' and not is_control").set_index("experiment_id")
    assert overall["verdict"].to_dict() == {"banner": "unclear", "checkout": "better", "holdout": "unclear"}
    assert overall.at["checkout", "lift_lower"] < 0.5 < overall.at["checkout", "lift_upper"]
    assert set(posteriors["segment"]) == {"all", "web", "pro", "free", "held_out", "launches"}
    # The log ends in March, and the holdout is still running.
    assert health[["experiment_id", "check_name"]].values.tolist() == [["holdout", "stale_events"]]
