{# An outcome has up to four variables: y is the unit's value, or a ratio's numerator; x is its covariate;
   d is the denominator, and w the denominator's covariate. Return their means' public names. #}
{% macro ab_get_mean_names() %}
    {{ return({'y': 'sample_mean', 'x': 'covariate_mean', 'd': 'denominator_mean', 'w': 'denominator_covariate_mean'}) }}
{% endmacro %}


{# Return the public name of each two variables' covariance. #}
{% macro ab_get_covariance_names() %}
    {{ return({
        'yy': 'sample_variance', 'xx': 'covariate_variance', 'yx': 'sample_covariance',
        'dd': 'denominator_variance', 'yd': 'denominator_covariance', 'dx': 'covariance_dx',
        'ww': 'denominator_covariate_variance', 'yw': 'covariance_yw', 'xw': 'covariance_xw', 'dw': 'covariance_dw',
    }) }}
{% endmacro %}


{# Return the names of what is added up for each cell. `sum_` and `product_` are of deviations from `center_`,
   over the active units: those with a variable that is not 0. #}
{% macro ab_list_sums(layout) %}
    {% set names = ['active_units', 'nonzero_units', 'denominator_units'] %}
    {% for variable in layout.variables %}{% do names.append('sum_' ~ variable) %}{% endfor %}
    {% for product in layout.products %}{% do names.append('product_' ~ product) %}{% endfor %}
    {{ return(names) }}
{% endmacro %}


{# The select list of a cell's moments. It reads those sums, `units`, `covered_units`, the centers, the clusters'
   figures and the slot's flags. A variable that the metric lacks is null. #}
{% macro ab_select_moments(layout) -%}
    {%- set has = {
        'y': 'true', 'x': 'has_covariate', 'd': '(has_denominator or is_clustered)', 'w': 'has_covariate and has_denominator',
    } -%}
    {%- set totals = {} -%}
    {%- for variable in layout.variables -%}
        {%- do totals.update({variable: '(coalesce(sum_#, 0) + coalesce(active_units * center_#, 0))' | replace('#', variable)}) -%}
    {%- endfor %}
    cast(coalesce(units, 0) as bigint) as units,
    cast(coalesce(covered_units - units, 0) as bigint) as pending_units,
    cast(coalesce(nonzero_units, 0) as bigint) as nonzero_units,
    cast(case when has_denominator then coalesce(denominator_units, 0) end as bigint) as denominator_units,
    {%- for variable, name in ab_get_mean_names().items() %}
    {% if variable in totals -%}
        case when units > 0 and {{ has[variable] }} then
            {#- Where clusters were randomised, a mean for each unit has the denominator 1. #}
            {{ 'case when has_denominator then' if variable == 'd' }} {{ totals[variable] }} / units {{ 'else 1 end' if variable == 'd' }}
        end
    {%- else %}{{ ab_cast('null', 'double') }}{% endif %} as {{ name }},
    {%- endfor %}
    {%- for product, name in ab_get_covariance_names().items() %}
    {%- set u, v = product | list %}
    {% if product in layout.products -%}
        {%- set within = '(coalesce(product_' ~ product ~ ', 0) - coalesce(sum_' ~ u ~ ' / nullif(active_units, 0) * sum_' ~ v ~ ', 0))' -%}
        case
            when not ({{ has[u] }} and {{ has[v] }}) then null
            {#- The covariance of the clusters' totals, each over the mean size of a cluster. What is only rounding is none. #}
            when is_clustered then case when clusters > 1 then case
                when abs(cluster_covariance_{{ product }}) * clusters * clusters <= 1e-26 * abs({{ totals[u] }} * {{ totals[v] }}) then 0
                else cluster_covariance_{{ product }} * (clusters / units) * (clusters / units)
            end end
            {#- The covariance among the active units, unless it is only rounding, and that between them and the zeros. #}
            when units > 1 then (
                case when {{ within if u == v else 'abs' ~ within }} > 1e-12 * abs(coalesce(product_{{ product }}, 0)) then {{ within }} else 0 end
                + coalesce({{ totals[u] }} / nullif(active_units, 0) * {{ totals[v] }} * (units - active_units) / units, 0)
            ) / (units - 1)
        end
    {%- else %}{{ ab_cast('null', 'double') }}{% endif %} as {{ name }},
    {%- endfor %}
    cast(case when is_clustered then coalesce(clusters, 0) end as bigint) as clusters,
    cast(case when is_clustered then coalesce(covered_clusters - clusters, 0) end as bigint) as pending_clusters
{%- endmacro %}
