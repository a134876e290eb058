from facetlift import dbt_models


def model(dbt, session):
    summaries = [
        dbt.ref("int_ab__exposure_days"),
        dbt.ref("int_ab__event_days"),
        dbt.ref("int_ab__attribute_summary"),
    ]
    return dbt_models.build_plan(dbt.ref("int_ab__config"), dbt.ref("stg_ab__stored"), summaries, session)
