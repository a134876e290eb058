"""Validates frames and files, and arranges them for the analysis."""
