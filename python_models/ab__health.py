from facetlift import dbt_models


def model(dbt, session):
    moments = dbt.ref("ab__moments")
    results = dbt.ref("int_ab__results")
    return dbt_models.build_health(moments, results, session)
