"""The steps of a dbt run that decide: the refresh plan before counting, and the results after it."""
