from facetlift import dbt_models


def model(dbt, session):
    moments = dbt.ref("ab__moments")
    return dbt_models.build_posteriors(moments, dbt.this, session)
