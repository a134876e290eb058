"""What one call accepts. Input past a limit is refused before any work is done on it."""

MAX_VARIATIONS = 100  # of one experiment
MAX_LOGGED_VARIATIONS = 1_000  # spellings in one experiment, past which SQL does not list them
MAX_SEGMENTS = 1_000  # of one dimension, after `top_segments`
MAX_DIMENSIONS = 50  # of a dbt project
MAX_HISTORY_DAYS = 1_100  # of one experiment; the earliest are left out
MAX_INPUT_ROWS = 5_000_000  # before `top_segments`
MAX_ROWS = 2_000_000  # of the result, which has every variation in every segment
MAX_UNITS = 10**12  # of one row: beyond it a double cannot tell rates near 1 apart
MAX_MAGNITUDE = 1e60  # of a mean, so that products of variances stay finite
MAX_DENSITY_POINTS = 20_000_000
MAX_DRAWN_VALUES = 50_000_000  # draws × buckets: 400 MB
CREDIBLE_LEVELS = (0.5, 0.9999)

DEFAULT_CREDIBLE_LEVEL = 0.95
DEFAULT_TOP_SEGMENTS = 5  # for files. The library keeps every segment unless it is told otherwise
