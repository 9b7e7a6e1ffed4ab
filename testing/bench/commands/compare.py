#!/usr/bin/env python3
"""Times the wayhold command beside peer.py on generated servers: compare.py [PLAYERS...]

Run it from the project's root, on Linux or macOS. 100,000 players take 2 GB in the temporary folder.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

WAYHOLD = os.environ.get("WAYHOLD", "target/release/wayhold")
GENERATOR = os.environ.get("GENERATOR", "target/release/examples/server")
PEER = [sys.executable, "-B", os.path.join(os.path.dirname(__file__), "peer.py")]
ITEM = "Ore_Bar_Iron"
ROUNDS = 3
SWEEPS = [
    (["list"], ["list"]),
    (["find", "--item", ITEM], ["find", ITEM]),
    (["check"], ["check"]),
    (["check"], ["spot-check"]),
]


def run(command):
    """Seconds, CPU seconds, peak MiB, and the output as a file."""
    output = tempfile.TemporaryFile()  # noqa: SIM115 (the caller reads it)
    started = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]), 0
    )
    seconds = time.perf_counter() - started
    assert status == 0, command
    output.seek(0)
    return (
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        output,
    )


def medians(runs):
    return [statistics.median(each[column] for each in runs) for column in range(3)]


def answer(output):
    return sorted((entry["uuid"], entry.get("count")) for entry in json.load(output))


def measure(players, server, outputs):
    wayhold = [WAYHOLD, "--json", "--dir", server]
    for ours, theirs in SWEEPS:
        # The first run brings the files into the system's cache.
        run(wayhold + ours)
        rounds = [(run(wayhold + ours), run(PEER + [server] + theirs)) for _ in range(ROUNDS)]
        outputs.append([side[3] for side in rounds[0]])
        (seconds, cpu, memory), (peer, peer_cpu, _) = (medians(side) for side in zip(*rounds))
        cells = [f"`{theirs[0]}`", players, f"{seconds:.3f} s", f"{memory:.0f} MiB", f"{peer:.2f} s"]
        print("|", " | ".join(cells), f"| {peer / seconds:.1f} | {peer_cpu / cpu:.1f} |", flush=True)


def build():
    if "WAYHOLD" not in os.environ:
        subprocess.run(
            ["cargo", "build", "--release", "-p", "wayhold-cli", "-p", "wayhold-testbed", "--bins", "--examples"],
            check=True,
        )


def main(sizes):
    build()
    print(
        "| Command | Players | Wayhold | Peak memory | Python | Ratio | Ratio of CPU time |\n|---|---|---|---|---|---|---|"
    )
    outputs = []
    for players in sizes or ["10000", "100000"]:
        with tempfile.TemporaryDirectory() as server:
            subprocess.run([GENERATOR, server, players], check=True)
            os.sync()
            measure(players, server, outputs)
    # Last, since a child's peak memory starts at its parent's.
    assert all(answer(ours) == answer(theirs) for ours, theirs in outputs), "the two sides disagree"


if __name__ == "__main__":
    main(sys.argv[1:])
