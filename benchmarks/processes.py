"""Wall time, CPU time and peak memory of subprocesses."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.cpu_seconds:7.1f} CPU s {self.peak_gb:5.1f} GB"


def get_executable(name: str) -> Path:
    """Return the path of the command `name` in the current virtual environment."""
    return Path(sys.executable).with_name(name)


def measure_process(
    *command: str | Path, directory: Path = ROOT, env: Mapping[str, str] | None = None
) -> Cost:
    """Run `command` to completion. Raise `RuntimeError` with its output if it fails."""
    inherited_env = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=directory,
            env={**inherited_env, "DO_NOT_TRACK": "1", **(env or {})},
            stdout=log,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()[-4000:]}")
    # Linux gives the peak in kibibytes, macOS in bytes.
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)


def measure_medians(runs: dict[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Return the median cost of each of `runs`, interleaved so that changes in load affect all alike."""
    costs = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {
        name: sorted((round_costs[name] for round_costs in costs), key=lambda cost: cost.seconds)[rounds // 2]
        for name in runs
    }


def print_costs(title: str, costs: dict[str, Cost]) -> dict[str, float]:
    """Print `costs`, and return the wall time of each."""
    print(title)
    for name, cost in costs.items():
        print(f"  {name:32}{cost}", flush=True)
    return {name: cost.seconds for name, cost in costs.items()}
