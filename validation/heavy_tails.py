"""Coverage and false verdicts for heavy tails and few skewed units: python -m validation.heavy_tails

All data is simulated, with log-normal values. Sizes are units, or clusters, in both arms together.
"""

import pandas as pd

from validation import kind_experiments as designs
from validation.kinds import simulate_single_look

RUN_COUNT = 1500
DESIGNS = {
    "units, σ 0.5": (designs.build_unit_spend(0.5), (30, 90, 400)),
    "units, σ 1": (designs.build_unit_spend(1), (90, 400, 4000)),
    "units, σ 2": (designs.build_unit_spend(2), (600, 2000, 4000, 30_000)),
    "units, σ 2.5": (designs.build_unit_spend(2.5), (600, 2000, 4000, 30_000)),
    "clusters, σ 0.8": (designs.build_clustered_spend("sum", 0.8, 0.4), (40, 60, 400)),
    "clusters, σ 1.2": (designs.build_clustered_spend("sum", 1.2, 0.4), (100, 200, 1000)),
}


def main() -> None:
    results = {
        (name, size, f"{1 - share:.0%}/{share:.0%}"): simulate_single_look(design, size, share, RUN_COUNT)
        for name, (design, sizes) in DESIGNS.items()
        for size in sizes
        for share in (0.5, 0.1, 0.05)
    }
    print((100 * pd.DataFrame(results).T).query("ok >= 5").round(1).to_string())


if __name__ == "__main__":
    main()
