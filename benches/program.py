"""Runs the release build, and prints Markdown tables."""

import json
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TARGET = Path(__file__).parent.parent / "target"
PROGRAM = TARGET / "release" / "fabmix"
FOLDER = TARGET / "benches"
# The labelled tables of datasets/, each with the column of its labels.
BUNDLED = {
    "zoo": "type",
    "votes": "Class",
    "soybean": "Class",
    "digits": "digit",
    "wine": "cultivar",
    "iris": "Species",
}
PLAIN = ("--distributions", "plain", "--replicates", "0")


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    megabytes: float
    summary: Any


def fit(path: Path, *flags: object) -> str:
    command = [PROGRAM, "fit", path, *flags]
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def usage(path: Path, *flags: object) -> Usage:
    command = ["time", "--format", "%e %U %S %M", PROGRAM, "fit", path, "--json", *flags]
    run = subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True)
    elapsed, user, system, kibibytes = map(float, run.stderr.split()[-4:])
    return Usage(elapsed, user + system, kibibytes * 1024 / 1e6, json.loads(run.stdout))


def slowest_stop(command: list[str], has_prelude: bool = False) -> float:
    """The most seconds from Ctrl-C to a command's end. A prelude is spared, and ends by printing a line."""
    # A shell's background job ignores the signal, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def seconds_to_end(interrupt_after: float | None) -> float:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            if has_prelude and process.stdout:
                process.stdout.readline()
            if interrupt_after is not None:
                time.sleep(interrupt_after)
                process.send_signal(signal.SIGINT)
            began = time.perf_counter()
            process.communicate()
            if interrupt_after is None and process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
            return time.perf_counter() - began

    whole = seconds_to_end(None)
    return max(seconds_to_end(whole * tenth / 10) for tenth in range(1, 10))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))
