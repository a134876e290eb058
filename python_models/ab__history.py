from facetlift import dbt_models


def model(dbt, session):
    daily_moments = dbt.ref("int_ab__daily_moments")
    return dbt_models.build_history(daily_moments, dbt.this, session)
