from facetlift import dbt_models


def model(dbt, session):
    experiments = dbt.ref("ab__experiments")
    posteriors = dbt.ref("ab__posteriors")
    history = dbt.ref("ab__history")
    health = dbt.ref("ab__health")
    return dbt_models.build_power(experiments, posteriors, history, health, session)
