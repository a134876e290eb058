from facetlift import dbt_models


def model(dbt, session):
    moments = dbt.ref("ab__moments")
    return dbt_models.build_densities(moments, dbt.this, session)
