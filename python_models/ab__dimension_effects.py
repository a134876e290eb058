from facetlift import dbt_models


def model(dbt, session):
    posteriors = dbt.ref("ab__posteriors")
    return dbt_models.build_dimension_effects(posteriors, dbt.this, session)
