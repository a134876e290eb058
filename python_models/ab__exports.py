from facetlift import dbt_models


def model(dbt, session):
    settings = dbt.ref("int_ab__export_settings")
    outputs = {
        "ab__experiments": dbt.ref("ab__experiments"),
        "ab__counts": dbt.ref("ab__counts"),
        "ab__moments": dbt.ref("ab__moments"),
        "ab__pair_moments": dbt.ref("ab__pair_moments"),
        "ab__posteriors": dbt.ref("ab__posteriors"),
        "ab__densities": dbt.ref("ab__densities"),
        "ab__dimension_effects": dbt.ref("ab__dimension_effects"),
        "ab__health": dbt.ref("ab__health"),
        "ab__history": dbt.ref("ab__history"),
        "ab__decisions": dbt.ref("ab__decisions"),
        "ab__rollouts": dbt.ref("ab__rollouts"),
        "ab__power": dbt.ref("ab__power"),
    }
    return dbt_models.build_exports(outputs, settings, dbt.this, session)
