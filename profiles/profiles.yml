facetlift:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      # DuckDB creates the file but not its folder, so the checkout keeps an empty output/.
      path: "{{ env_var('FACETLIFT_OUTPUT', 'output') }}/facetlift.duckdb"
      threads: 4
      config_options:
        autoinstall_known_extensions: false

    # `make run-postgres` sets these for a throwaway server. See docs/warehouses.md.
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: facetlift
      threads: 4

    # Open-source Spark, inside dbt's own process. See docs/spark.md.
    spark:
      type: facetlift_spark
      master: "{{ env_var('FACETLIFT_SPARK_MASTER', 'local[*]') }}"
      path: "{{ env_var('FACETLIFT_OUTPUT', 'output') }}/spark"
      schema: facetlift
      threads: 4
      server_side_parameters:
        spark.driver.memory: "{{ env_var('FACETLIFT_SPARK_MEMORY', '2g') }}"
        # On data as small as the demo's, Java's optimising compiler costs more than it saves.
        spark.driver.extraJavaOptions: -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseParallelGC

    # An example, not tested on a real workspace. See docs/databricks.md.
    databricks:
      type: databricks
      host: "{{ env_var('DATABRICKS_HOST') }}"
      http_path: "{{ env_var('DATABRICKS_HTTP_PATH') }}"
      token: "{{ env_var('DBT_ENV_SECRET_DATABRICKS_TOKEN') }}"
      catalog: "{{ env_var('DATABRICKS_CATALOG') }}"
      schema: facetlift
      threads: 4
