version: 2

models:
  - name: ab__exports
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
    description: >
      One row per Parquet copy of an output table. Building this model writes the copies into
      `ab_export_dir`, each replaced atomically, so that dashboards and BI tools never lock the database.
      Without that setting, or under `--empty`, it writes nothing and has no rows.
    columns:
      - name: table_name
        data_type: string
        description: The model that was copied, which also names the file.
        data_tests: [unique, not_null]
      - name: path
        data_type: string
        description: The file's absolute path.

  - name: int_ab__export_settings
    config: {access: private, docs: {show: false}}
    description: One row, with the folder to export to, the target that is running, and a file that it last exported.
