"""Settings and definitions of a dbt run, validated."""
