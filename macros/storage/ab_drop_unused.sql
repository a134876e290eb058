{# A hook that drops the private relations of earlier releases that no model builds any longer.
   It waits for a run that has built ab__tallies, which reads some of them on an upgrade. #}
{% macro ab_drop_unused() %}
    {% set staging_names %}
        conditions dimension_values dimensions events experiment_dimensions experiment_metrics experiments
        exposures identities metric_filters metrics settings variations
    {% endset %}
    {% set intermediate_names %}
        activations aliases allowed_codes arm_days batch batch_metrics batch_variations bounds caps
        cell_outcomes cell_units cells centres cluster_changes clusters clusters_by_day clusters_today codes
        cohorts conversion_outcomes count_findings count_outcomes cuts daily_moments day_sums
        definition_findings dimension_days dimension_spells early_events eligibility entries event_days
        event_feeds event_names event_terms events_around_exposure export_settings exposure_days exposures
        feed_findings filter_values findings fingerprints first_days first_exposures grid groups
        input_findings intake irregular_units labelled late_logs library log_days log_findings log_hours
        log_remarks log_spans logged_rollouts marks matches members metric_findings metric_terms metrics
        named_cells new_tallies outcome_sums outcomes pair_sums parts periods plan purge_findings purges
        quantile_events quantile_likeness quantile_outcomes quantile_ranks quantiles ratio_outcomes read_days
        rechecks recounted_events recounts remark_findings remarks repeat_findings running_totals segment_sums
        segments self_check series series_events shown_tallies silences spells split_changes splits stages
        sum_outcomes sums tallies undefined_experiments unit_aliases unit_findings unit_remarks unit_values
        units unusable_shares used_events variations
    {% endset %}
    {% if ab_is_building() and not flags.EMPTY and 'model.facetlift.ab__tallies' in selected_resources %}
        {% set nodes = graph.nodes.values() | selectattr('relation_name') | list %}
        {# A name that any model of the project has is in use, in whichever schema. #}
        {% set used_names = nodes | map(attribute='alias') | map('lower') | list %}
        {% set released_names = (ab_repeat('stg_ab__#', staging_names.split()) ~ ab_repeat('int_ab__#', intermediate_names.split())).split(', ') %}
        {% set schemas = {} %}
        {% for node in nodes if node.package_name == 'facetlift' and node.resource_type == 'model' %}
            {% do schemas.update({(node.database, node.schema): true}) %}
        {% endfor %}
        {% for database, schema in schemas %}
            {% for name in released_names if name not in used_names and name %}
                {% do drop_relation_if_exists(adapter.get_relation(database, schema, name)) %}
            {% endfor %}
        {% endfor %}
    {% endif %}
{% endmacro %}
