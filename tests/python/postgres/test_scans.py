"""What a daily run reads of partitioned logs, by the server's own statistics."""

import time
from dataclasses import replace

import pytest
from postgres.projects import PostgresHost
from support.inputs import day
from support.outputs import assert_matches_recount
from support.schedule import RECHECK, late_order, three_experiments

pytestmark = pytest.mark.postgres

LOGS = {"exposures": "exposed_at", "events": "occurred_at"}


class PartitionedHost(PostgresHost):
    """Each run gets new tables, whose first partition holds just the old experiment's rows."""

    def write(self, *arguments):
        shape = super().write(*arguments)
        for log, column in LOGS.items():
            self.query(f"""
                set search_path = {self.schema}_raw;
                alter table {log} rename to loaded;
                create table {log} (like loaded) partition by range ({column});
                create table old_{log} partition of {log} for values from (minvalue) to ('{day(20)}');
                create table new_{log} partition of {log} default;
                insert into {log} select * from loaded;
                drop table loaded""")
        return shape

    def scans(self):
        """A session reports its scans as it ends."""
        while self.query("select 1 from pg_stat_activity where application_name = 'dbt'"):
            time.sleep(0.1)
        query = f"select relname, seq_scan from pg_stat_user_tables where schemaname = '{self.schema}_raw'"
        found = {row["relname"]: row["seq_scan"] for row in self.query(query)}
        assert all(found[f"new_{log}"] > 1 for log in LOGS)
        return [found[f"old_{log}"] for log in LOGS]


def test_old_partitions_are_read_once_by_default_and_never_when_rechecking(login, tmp_path):
    host, inputs = PartitionedHost(login, tmp_path / "scans"), three_experiments()
    host.run(inputs, **RECHECK)
    for as_of, settings, expected in [(day(41), RECHECK, [0, 0]), (day(42), {}, [1, 1])]:
        inputs = replace(inputs, as_of=as_of)
        late_order(inputs, "running", on=27)
        host.run(inputs, **settings)
        assert host.scans() == expected
        assert_matches_recount(host, inputs)
