"""What runs inside a network namespace that has only loopback, in the environment of a vendor's adapter.

python inside.py WAREHOUSE EMULATOR_PYTHON FOLDER DBT_ARGUMENT...

It starts the emulator, loads FOLDER/inputs/*.parquet, and runs dbt with a profile that it writes in FOLDER.
If the arguments set ab_recheck_days, it runs dbt a second time, on what the first stored.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

PORT = 9050
ADDRESS = f"http://127.0.0.1:{PORT}"
LOGIN = {
    **{"account": "none", "user": "none", "password": "none", "database": "shop", "schema": "ab"},
    **{"host": "127.0.0.1", "port": PORT, "protocol": "http", "platform_detection_timeout_seconds": 0},
}
TARGETS = {
    "snowflake": {**LOGIN, "warehouse": "none"},
    "bigquery": {
        **{"method": "oauth-secrets", "token": "none", "api_endpoint": ADDRESS},
        **{"project": "shop", "dataset": "ab", "job_retries": 0},
    },
}
# The vendors' clients would otherwise look for a cloud's metadata service.
NO_DETECTION = ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"]


def load(warehouse: str, files: list[Path]) -> None:
    import pyarrow.parquet as pq

    if warehouse == "snowflake":
        from snowflake.connector import connect

        from facetlift.engines.snowflake import Snowflake

        engine = Snowflake(connect(**LOGIN | {"schema": "ab_raw"}))
        tables = [f"shop.ab_raw.{file.stem}" for file in files]
    else:
        from google.auth.credentials import AnonymousCredentials
        from google.cloud.bigquery import Client

        from facetlift.engines.bigquery import BigQuery

        engine = BigQuery(Client("shop", AnonymousCredentials(), client_options={"api_endpoint": ADDRESS}))
        engine.connection.create_dataset("ab_raw")
        tables = [SimpleNamespace(database="shop", schema="ab_raw", identifier=file.stem) for file in files]
    for file, table in zip(files, tables, strict=True):
        engine.store(pq.read_table(file).to_reader(), table)


def wait_for(emulator: subprocess.Popen) -> None:
    while emulator.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                return
        time.sleep(0.2)
    raise SystemExit("The emulator did not start.")


def main(warehouse: str, emulator_python: str, folder: str, *arguments: str) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("Run this under `unshare --net`.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= dict.fromkeys([*NO_DETECTION, "DO_NOT_TRACK"], "true")
    target = {"type": warehouse, "threads": 1, **TARGETS[warehouse]}
    profile = {"facetlift": {"target": "test", "outputs": {"test": target}}}
    Path(folder, "profiles.yml").write_text(json.dumps(profile))

    serve = [emulator_python, Path(__file__).with_name("serve.py"), warehouse, str(PORT)]
    with Path(folder, "emulator.log").open("w") as log:
        emulator = subprocess.Popen(serve, stdout=log, stderr=log, cwd=folder)
    try:
        wait_for(emulator)
        load(warehouse, sorted(Path(folder).glob("inputs/*.parquet")))
        dbt = [Path(sys.executable).with_name("dbt"), *arguments, "--profiles-dir", folder]
        for name in ["target", "second_target"] if "ab_recheck_days" in " ".join(arguments) else ["target"]:
            places = ["--target-path", f"{folder}/{name}", "--log-path", f"{folder}/logs"]
            # An error inside fakesnow makes its client try again for ever.
            subprocess.run([*dbt, *places], timeout=900, check=True)
    finally:
        emulator.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
