"""One module for each kind of metric. Other code reads the fields of a `Kind`, and never tests its name."""

from facetlift.errors import InputError
from facetlift.kinds import conversion, count, quantile, ratio, sum
from facetlift.kinds.base import Kind

KINDS = {module.KIND.name: module.KIND for module in (conversion, sum, count, ratio, quantile)}


def of(name: str) -> Kind:
    """Return the kind called `name`, or raise InputError if this version has none."""
    if name not in KINDS:
        raise InputError(
            f"The metric kind {name!r} is unknown. This version of facetlift has {', '.join(KINDS)}."
        )
    return KINDS[name]
