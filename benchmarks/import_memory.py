"""Peak memory of the real commands on 100,000 imported rows. The target is 2 GB.

    python benchmarks/import_memory.py [CASE ...]

The first line is the same command on 1,000 rows, the baseline of the ratios. The exit status is 1
if a case misses the target.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 100_000
BASELINE_ROWS = 1000
TARGET_BYTES = 2 * 10**9

# Features, the share of tests that fail, their spread round 40 centres if any, and the command.
CASES = {
    "uniform": (7, 0.1, None, ["analyze"]),
    "clumps": (7, 0.9, 0.01, ["analyze"]),
    "dense": (2, 0.99, None, ["analyze", "--paper"]),  # half of all pairs are neighbours
    "wide": (40, 0.5, None, ["analyze"]),
    "compare": (7, 0.5, 0.01, ["compare"]),
}


def write_table(path, rows, features, failing, spread):
    rng = np.random.default_rng(0)
    points = rng.random((rows, features))
    if spread:
        points = points[rng.integers(40, size=rows)] + rng.normal(0, spread, points.shape)
    table = pd.DataFrame(points, columns=[f"x{i}" for i in range(features)])
    table["margin"] = table["x0"] - table["x0"].quantile(failing)
    table["strategy"] = rng.choice(list("abcd"), rows)
    table["run"] = rng.integers(20, size=rows)
    table.to_csv(path, index=False)


def measure(rows, features, failing, spread, command):
    """Peak resident bytes and CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tests.csv")
        write_table(path, rows, features, failing, spread)
        arguments = [sys.executable, "-m", "cobot_test", *command, str(path)]
        process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    return usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime


def main(names):
    if unknown := set(names) - set(CASES):
        sys.exit(f"unknown case {unknown.pop()}. Use some of: {', '.join(CASES)}.")
    base_bytes, base_seconds = measure(BASELINE_ROWS, *CASES["uniform"])
    print(f"{'baseline':<9} {base_bytes / 1e9:.2f} GB        {base_seconds:4.0f} CPU-s", flush=True)
    missed = False
    for name in names or CASES:
        peak, seconds = measure(ROWS, *CASES[name])
        missed |= peak > TARGET_BYTES
        print(
            f"{name:<9} {peak / 1e9:.2f} GB ({peak / base_bytes:.1f}×) "
            f"{seconds:4.0f} CPU-s ({seconds / base_seconds:.1f}×)",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
