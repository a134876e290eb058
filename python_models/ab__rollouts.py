from facetlift import dbt_models


def model(dbt, session):
    decisions = dbt.ref("ab__decisions")
    experiments = dbt.ref("ab__experiments")
    posteriors = dbt.ref("ab__posteriors")
    history = dbt.ref("ab__history")
    health = dbt.ref("ab__health")
    results = dbt.ref("int_ab__results")
    return dbt_models.build_rollouts(decisions, experiments, posteriors, history, health, results, session)
