"""What the hardware can do."""

import functools
import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


@functools.cache
def peak_rate() -> float:
    """Single-precision multiply-adds per second, on every core, with no memory traffic."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        source = Path(__file__).with_name("peak.cpp")
        subprocess.run([os.environ.get("CXX", "g++"), *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program, str(CORES)]))


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()}, {CORES} cores, with a measured peak of"
        f" {peak_rate() / 1e9:.0f} billion single-precision multiply-adds a second"
    )
