{# Return what facetlift.config.inputs.RunInputs holds, given the opened `definitions`. #}
{% macro ab_describe_run(definitions) %}
    {% set variables = {'ab_as_of': run_started_at.isoformat()} %}
    {% for name in [
        'ab_as_of', 'ab_top_segments', 'ab_credible_level', 'ab_prior_sd', 'ab_evsi_tolerance', 'ab_batch_rows',
        'ab_recheck_days', 'ab_export_dir', 'ab_dimension_labels', 'ab_force_recount', 'ab_identities',
    ] %}
        {% set value = ab_get_setting(name) %}
        {% if value is mapping %}
            {% do variables.update({name: value}) %}
        {% elif value is not none %}
            {% do variables.update({name: value | string if value is string or value is not iterable else value | map('string') | list}) %}
        {% endif %}
    {% endfor %}

    {% set sources, described, dimension_columns = ab_open_sources(), [], [] %}
    {% for input in sources.events + [sources.exposures] + sources.dimension_models + sources.identities %}
        {% set families = dict(zip(input.columns, input.columns.values() | map(attribute='family'))) %}
        {% do described.append({
            'label': input.label, 'name': input.name, 'relation': input.relation | string, 'column_families': families,
        }) %}
        {% set is_exposures = input is sameas sources.exposures %}
        {% for dimension in input.get('dimensions', []) %}
            {% do dimension_columns.append({
                'name': dimension.name, 'family': dimension.family, 'is_on_exposures': is_exposures,
                'source_label': 'ab_exposure_dimensions' if is_exposures else input.label,
            }) %}
        {% endfor %}
    {% endfor %}

    {% for node in (graph.nodes.values() if execute else []) if node.resource_type == 'model' and 'ab_dimension' in node.tags %}
        {% if node.unique_id not in model.depends_on.nodes %}
            {% do ab_raise_error(
                "the model " ~ node.name ~ " is tagged ab_dimension, but ab_dimension_models lists only "
                ~ ab_get_list_setting('ab_dimension_models') ~ ". Add it there, or remove the tag."
            ) %}
        {% endif %}
    {% endfor %}
    {{ return({
        'package_version': ab_get_version(),
        'code_hash': ab_hash_code(),
        'is_full_refresh': true if flags.FULL_REFRESH else false,
        'text_type': 'text' if ab_get_type('string') == 'text' else 'string',
        'variables': variables,
        'event_sources': described[:sources.events | length],
        'other_sources': described[sources.events | length:],
        'dimension_columns': dimension_columns,
        'definitions_inputs': dict(zip(definitions, definitions.values() | map(attribute='description'))),
    }) }}
{% endmacro %}


{# Return the definitions inputs that are set, by var: each one's `relation`, `columns` and `description`.
   One whose seed file Python reads has no columns here. #}
{% macro ab_open_definitions() %}
    {% set definitions = {} %}
    {% for var_name in [
        'ab_experiments', 'ab_metrics', 'ab_variations', 'ab_conditions', 'ab_experiment_metrics',
        'ab_experiment_dimensions', 'ab_metric_filters',
    ] %}
        {% set name = ab_get_setting(var_name) %}
        {% set node = ab_find_node(ab_resolve_relation(name)) if name is string else none %}
        {% set seed = node if node and node.resource_type == 'seed' else none %}
        {# dbt does not say where another package's files are. #}
        {% if seed and seed.package_name == project_name and ab_reads_project_files() and not flags.EMPTY %}
            {% do definitions.update({var_name: {'columns': {}, 'description': {
                'label': name ~ ' (' ~ var_name ~ ')', 'path': invocation_args_dict.project_dir ~ '/' ~ seed.original_file_path,
            }}}) %}
        {% elif name is not none or loop.index <= 2 %}
            {% set input, guessed = ab_open_input(var_name, []), [] %}
            {% set declared = seed.config.column_types | map('trim') | map('lower') | list if seed else [] %}
            {% for header, column in input.columns.items() if seed and column.family != 'text' and header not in declared %}
                {% do guessed.append(header) %}
            {% endfor %}
            {% do definitions.update({var_name: dict(input, description={
                'label': input.label, 'headers': input.columns | list, 'guessed_headers': guessed,
            })}) %}
        {% endif %}
    {% endfor %}
    {{ return(definitions) }}
{% endmacro %}
