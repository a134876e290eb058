{# Return the input that the var `var_name` names: its `relation`, a `label` for messages, and its `columns` by
   lower-case name. `name` is one item of a var that is a list. #}
{% macro ab_open_input(var_name, required_columns, name=none) %}
    {% set name = ab_get_setting(var_name) if name is none else name %}
    {% if name is not string %}
        {% do ab_raise_error(
            "the var " ~ var_name ~ " is " ~ ("not set" if name is none else "'" ~ name ~ "'")
            ~ ". Under `vars: facetlift:` in dbt_project.yml, set it to the name of a model or seed"
            ~ (" with the columns " ~ required_columns | join(', ') if required_columns) ~ "."
        ) %}
    {% endif %}
    {% set relation = ab_resolve_relation(name) if name is string else var_name %}
    {% set label = name ~ ' (' ~ var_name ~ ')' %}
    {{ return({
        'relation': relation,
        'label': label,
        'name': modules.re.findall('[\\w-]+', name | string) | last,
        'columns': ab_read_columns(relation, label, required_columns),
    }) }}
{% endmacro %}


{# Return the relation for `name`: a model or seed, "source('a', 'b')" or "ref('package', 'model')". #}
{% macro ab_resolve_relation(name) %}
    {% set call = modules.re.fullmatch("(source|ref) *[(](.*)[)]", name | trim) %}
    {% set arguments = modules.re.findall("['\"]([^'\"]+)['\"]", call[2]) if call else [name | trim] %}
    {% if call and call[1] == 'source' %}
        {{ return(source(*arguments)) }}
    {% elif not call and modules.re.search('["`(]', name) %}
        {# dbt has already rendered a "{{ ref(...) }}" or "{{ source(...) }}" in the var. #}
        {{ return(name) }}
    {% endif %}
    {# dbt-sqlite's own `ref` takes no package, and would stop the host's whole project from parsing. #}
    {% set lookup = builtins.ref if target.type == 'sqlite' else ref %}
    {{ return(lookup(*arguments) if arguments | length == 2 else lookup(project_name, arguments[0])) }}
{% endmacro %}


{# Return the columns of `relation`, each with its quoted `sql` and its type `family`. #}
{% macro ab_read_columns(relation, label, required_columns) %}
    {% set is_model = execute and relation is not string and not relation.is_cte %}
    {% set is_built = is_model and load_relation(relation) is not none %}
    {% if execute and relation is not string and relation.is_cte %}
        {% do ab_raise_error(label ~ " is ephemeral, so its columns cannot be read. Materialize it as a view or a table.") %}
    {% elif ab_is_building() and is_model and not is_built and ab_find_node(relation) %}
        {% do ab_raise_error(
            label ~ " has not been built. Run `dbt seed` first if it is a seed, or run `dbt build`, "
            ~ "and include it in any --select."
        ) %}
    {% endif %}

    {% set columns = {} %}
    {% set described = ab_describe_columns(relation) if is_built or ab_is_building()
        else zip(required_columns, ['text'] * required_columns | length) %}
    {% for name, family in described %}
        {% do columns.update({name | trim | lower: {'sql': ab_quote_identifier(name), 'family': family}}) %}
    {% endfor %}
    {% for name in required_columns if name | trim | lower not in columns %}
        {% do ab_raise_error(
            label ~ " has no column '" ~ name ~ "'. Its columns are: " ~ columns | join(', ') ~ ". "
            ~ (
                "Add the time from which each value holds, or `null as valid_from` if values never change: "
                ~ "splitting by today's value of something that a variation can change biases the result."
                if name == 'valid_from' else "Add or rename one."
            )
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# Return the model or seed that builds `relation`, here or in the environment deferred to; none for a source. #}
{% macro ab_find_node(relation) %}
    {% for node_id in model.depends_on.nodes if execute and relation is not string and node_id in graph.nodes %}
        {% set node = graph.nodes[node_id] %}
        {% for location in [node, node.get('defer_relation')] if location %}
            {% if location.alias == relation.identifier and location.schema == relation.schema %}
                {{ return(node) }}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
