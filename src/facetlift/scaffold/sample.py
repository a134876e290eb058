"""The simulated visitors that `facetlift init` puts in a new project."""

import random
from datetime import datetime, timedelta

_VISITOR_COUNT = 12_000
_START = datetime(2026, 3, 2)
_DAY_COUNT = 14
# The true purchase rates: the shorter checkout helps on mobile, and does nothing on desktop.
_PURCHASE_RATES = {
    ("mobile", "control"): 0.08,
    ("mobile", "one_page"): 0.12,
    ("desktop", "control"): 0.14,
    ("desktop", "one_page"): 0.14,
}
_SUPPORT_RATE = 0.03


def generate_sample_files() -> dict[str, str]:
    """Return the text of each CSV file by name. The generator is seeded."""
    rng = random.Random(1)
    exposures = ["experiment_id,unit_id,variation,exposed_at,platform"]
    events = ["unit_id,event_name,occurred_at,value"]
    tiers = ["customer_id,changed_at,tier"]
    for visitor in range(1, _VISITOR_COUNT + 1):
        unit = f"v{visitor:05}"
        platform = "mobile" if rng.random() < 0.6 else "desktop"
        variation = "control" if rng.random() < 0.5 else "one_page"
        exposed_at = _START + timedelta(seconds=int(rng.random() * _DAY_COUNT * 86_400))
        acted_at = exposed_at + timedelta(minutes=1 + int(rng.random() * 600))
        exposures.append(f"short_checkout,{unit},{variation},{exposed_at},{platform}")
        tiers.append(f"{unit},2026-01-01 00:00:00,{'gold' if rng.random() < 0.25 else 'basic'}")
        if rng.random() < _PURCHASE_RATES[platform, variation]:
            events.append(f"{unit},purchase,{acted_at},{20 + 100 * rng.random():.2f}")
            # Buying changes the tier, which is why a dimension is taken as of first exposure.
            tiers.append(f"{unit},{acted_at},gold")
        if rng.random() < _SUPPORT_RATE:
            events.append(f"{unit},support_contact,{acted_at},")
    files = {"exposures.csv": exposures, "events.csv": events, "tier_changes.csv": tiers}
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}
