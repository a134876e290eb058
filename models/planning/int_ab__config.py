def model(dbt, session):
    # Every output is downstream of this model, so a bad installation stops the run before any is replaced.
    try:
        from facetlift import dbt_models
    except ImportError as error:
        raise RuntimeError(
            f"The facetlift dbt package needs its Python library, which cannot be loaded: {error}. "
            "Run `pip install ./dbt_packages/facetlift` in dbt's environment. "
            "On a cluster, install the library there too."
        ) from None

    inputs, stored = dbt.ref("stg_ab__inputs"), dbt.ref("stg_ab__stored")
    return dbt_models.build_config(inputs, stored, dbt.ref("int_ab__self_check"), session)
