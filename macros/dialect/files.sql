{# Return whether Python models run where the project's files are, and so can read its seeds as they were typed. #}
{% macro ab_reads_project_files() %}
    {{ return(adapter.dispatch('ab_reads_project_files', 'facetlift')()) }}
{% endmacro %}

{% macro default__ab_reads_project_files() %}
    {{ return(false) }}
{% endmacro %}

{% macro duckdb__ab_reads_project_files() %}
    {{ return(true) }}
{% endmacro %}
