"""A throwaway Postgres on loopback, set up to be as unlike DuckDB as a real one can be.

python tests/python/postgres/server.py COMMAND...   runs a command with PGPORT and the rest set for it.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Clocks there go forward on 2026-03-08, in the middle of the messy inputs.
ZONE = "America/Los_Angeles"
SETUP = [
    "create role analyst login",
    "create role reader login",
    # Turkish sorts a before B, and lowers I to a dotless ı.
    "create database shop template template0 locale_provider icu icu_locale 'tr-TR'",
    "grant create on database shop to analyst",
]
SETTINGS = (
    f"-c timezone={ZONE} -c datestyle=German -c extra_float_digits=0 -c statement_timeout=5min -c fsync=off"
)


@contextmanager
def server(settings: str = SETTINGS) -> Iterator[dict[str, str | int]]:
    """The login of a role that may do no more than create schemas."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if initdb is None:
        raise SystemExit("This needs Postgres 15 or later. On Debian: apt-get install postgresql")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root

    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *arguments: str) -> None:
            command = [Path(initdb).with_name(program), *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "data", "--auth=trust", "--username=admin", "--no-sync", "--no-locale", "-EUTF8")
        run("pg_ctl", "-Ddata", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k '' {settings}", "start")
        try:
            run("psql", "-Xh127.0.0.1", f"-p{port}", "-Uadmin", "-dpostgres", *(f"-c{sql}" for sql in SETUP))
            yield {"host": "127.0.0.1", "port": port, "user": "analyst", "password": "", "dbname": "shop"}
        finally:
            run("pg_ctl", "-Ddata", "--mode=immediate", "stop")


if __name__ == "__main__":
    with server() as login:
        names = {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGDATABASE": "dbname"}
        environment = os.environ | {variable: str(login[name]) for variable, name in names.items()}
        sys.exit(subprocess.run(sys.argv[1:], env=environment).returncode)
