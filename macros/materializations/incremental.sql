{# For a model whose rows for an experiment depend only on that experiment's rows of its first `ref`.
   The table int_<name>_hashes has a hash of each experiment's input and output as last built. While the model is
   built, int_<name>_unchanged lists those for which both still hold. They keep their rows, and the library skips them. #}

{# Create the latter table. Return the condition for rows to replace, or none if that is all of them. #}
{% macro ab_list_unchanged(existing) %}
    {% set hashes, unchanged = ab_name_side_table('hashes'), ab_name_side_table('unchanged') %}
    {% set can_keep = existing and existing.is_table and load_cached_relation(hashes) and not should_full_refresh() %}
    {% do drop_relation_if_exists(load_cached_relation(unchanged)) %}
    {% call statement('unchanged') %}
        create table {{ unchanged }} as
        {% if can_keep %}
            select stored.*
            from ({{ ab_select_hashes('true') }}) as hashes
            inner join {{ hashes }} as stored
                on
                    hashes.experiment_id = stored.experiment_id
                    and hashes.input_hash = {{ ab_cast('stored.input_hash', 'string') }}
                    and hashes.output_hash = {{ ab_cast('stored.output_hash', 'string') }}
        {% else %}
            select {{ ab_select_typed({'experiment_id': 'string', 'input_hash': 'string', 'output_hash': 'string'}) }}
            from (select 1 as one) as one_row
            where false
        {% endif %}
    {% endcall %}
    {# Without transactions, a run that stops from here on leaves no hashes, and the next one computes all. #}
    {% do drop_relation_if_exists(load_cached_relation(hashes)) %}
    {% set keeps_rows = can_keep and run_query('select count(*) as row_count from ' ~ unchanged)[0][0] > 0 %}
    {% do ab_get_cache('incremental').update({'keeps_rows': keeps_rows}) %}
    {{ return(ab_is_changed() if keeps_rows else none) }}
{% endmacro %}


{% macro ab_record_hashes() %}
    {% set hashes, unchanged = ab_name_side_table('hashes'), ab_name_side_table('unchanged') %}
    {% call statement('hashes') %}
        create table {{ hashes }} as
        {{ ab_select_hashes(ab_is_changed()) }}
        {% if ab_get_cache('incremental').keeps_rows %}union all select * from {{ unchanged }}{% endif %}
    {% endcall %}
    {% do adapter.cache_added(hashes) %}
    {% do adapter.drop_relation(unchanged) %}
{% endmacro %}


{% macro ab_exclude_unchanged(query) -%}
    select * from ({{ query }}
    ) as stored
    where {{ ab_is_changed() }}
{%- endmacro %}


{% macro ab_is_changed() -%}
    not exists (
        select 1 from {{ ab_name_side_table('unchanged') }} as unchanged where unchanged.experiment_id = stored.experiment_id
    )
{%- endmacro %}


{# The hashes of the experiments that meet `condition`. The code's is part of each, so that a change computes all again. #}
{% macro ab_select_hashes(condition) -%}
    {#- Named as a Python model gets it: whole under --empty, and as text from a project's own `ref`. -#}
    {%- set relation = ref(model.refs[0].name) -%}
    {%- set input = relation if relation is string else relation.render() -%}
    {%- set config_table = ab_get_existing_relation('int_ab__config') -%}
    {%- set code_hash = ab_read_source_plan(config_table).code_hash if config_table else invocation_id -%}
    select inputs.experiment_id, inputs.input_hash, coalesce(outputs.output_hash, '') as output_hash
    from (
        select
            experiment_id,
            {{ ab_cast('sum(' ~ ab_hash(ab_list_columns(input) + ["'" ~ code_hash ~ "'"]) ~ ')', 'string') }} as input_hash
        from {{ input }} as stored
        where {{ condition }}
        group by experiment_id
    ) as inputs
    left join (
        select experiment_id, {{ ab_cast(ab_checksum_rows(), 'string') }} as output_hash
        from (select * from {{ this }} as stored where {{ condition }}) as output_rows
        group by experiment_id
    ) as outputs on inputs.experiment_id = outputs.experiment_id
{%- endmacro %}


{% macro ab_name_side_table(suffix) %}
    {{ return(this.incorporate(type='table', path={'identifier': 'int_' ~ this.identifier ~ '_' ~ suffix})) }}
{% endmacro %}
