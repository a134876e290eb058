from facetlift import dbt_models


def model(dbt, session):
    experiments = dbt.ref("ab__experiments")
    posteriors = dbt.ref("ab__posteriors")
    history = dbt.ref("ab__history")
    health = dbt.ref("ab__health")
    results = dbt.ref("int_ab__results")
    return dbt_models.build_decisions(experiments, posteriors, history, health, results, session)
