from facetlift import dbt_models


def model(dbt, session):
    counted = {
        "enrollment": dbt.ref("int_ab__enrollment"),
        "segments": dbt.ref("int_ab__segments"),
        "unit_diagnostics": dbt.ref("int_ab__unit_diagnostics"),
        "variation_totals": dbt.ref("int_ab__variation_totals"),
        "event_diagnostics": dbt.ref("int_ab__event_diagnostics"),
        "cells": dbt.ref("int_ab__segment_cells"),
        "history": dbt.ref("int_ab__day_cells"),
    }
    config, stored, plan = dbt.ref("int_ab__config"), dbt.ref("stg_ab__stored"), dbt.ref("int_ab__refresh")
    return dbt_models.build_results(config, stored, plan, counted, session)
