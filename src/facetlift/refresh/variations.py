"""An experiment's variations, from its definitions and its exposures (counting rules 2 and 8)."""

from collections import Counter
from dataclasses import dataclass

from facetlift.config.names import normalize_name, trim_text
from facetlift.config.project import Experiment
from facetlift.refresh.sources import DaySeries
from facetlift.refresh.windows import ExperimentWindow


@dataclass(frozen=True)
class Variation:
    key: str
    name: str
    is_control: bool
    weight: float
    is_defined: bool = True  # it is the control or in ab_variations, so it has rows even without units
    is_listed: bool = True  # its exposures count
    is_in_period: bool = True


def resolve_variations(
    experiment: Experiment, window: ExperimentWindow, exposures: DaySeries
) -> list[Variation]:
    """Return the variations in key order, spelled as defined or else as the smallest logged name."""
    row_counts: Counter[str] = Counter()
    for row in exposures.usable:
        row_counts[row.subtype] += row.row_count if window.overlaps(row) else 0
    logged_names = sorted({trim_text(row.raw_subtype) or "" for row in exposures.usable}, reverse=True)
    control = experiment.row.control_variation
    names = {normalize_name(name): name for name in (*logged_names, control, *experiment.weights)}
    weights = {normalize_name(name): weight for name, weight in experiment.weights.items()}
    control_key = normalize_name(control)

    # Without a list, a variation with under 1% of an even share is unexpected, if two others remain.
    seen = +row_counts
    tiny = {key for key in seen if 100 * seen[key] * len(seen) < seen.total() and key != control_key}
    unexpected = tiny if len(seen) - len(tiny) >= 2 else set()
    variations = []
    for key in sorted(names):
        is_listed = key in weights if weights else key not in unexpected
        is_defined = key in weights or key == control_key
        weight = weights.get(key, float(is_listed))
        variations.append(
            Variation(
                key, names[key], key == control_key, weight, is_defined, is_listed, is_defined or key in seen
            )
        )
    return variations
