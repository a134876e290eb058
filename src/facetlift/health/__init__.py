"""Health checks on the sources and on what was counted from them. Each is a function over summaries."""
