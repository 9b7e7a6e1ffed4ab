#!/usr/bin/env python3
"""Times the commands that go through every player, beside a `list`: waits.py [PLAYERS]

Run it from the project's root. The temporary folder must be on a real drive, since a sync costs nothing in memory.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from compare import GENERATOR, WAYHOLD, build, run

ROUNDS = 3
QUICK_ROUNDS = 9
DAY = 24 * 3600


def wayhold(server, *words):
    """The seconds that the command takes. What came before is on the drive first."""
    os.sync()
    return run([WAYHOLD, "--dir", str(server), *map(str, words)])[0]


def quick(server, *words):
    return statistics.median(wayhold(server, *words) for _ in range(QUICK_ROUNDS))


def generate(server, players, age):
    run([GENERATOR, str(server), str(players)])
    date = time.time() - age
    for file in files_of(server):
        os.utime(file, (date, date))


def files_of(server):
    return sorted((server / "universe/players").glob("*.json"))


def play(server):
    """Everybody is hurt, and one of their stacks changes."""
    for file in files_of(server):
        text = file.read_text().replace('"Value": 100.0', '"Value": 61.0').replace('"Quantity": ', '"Quantity": 1', 1)
        file.write_text(text)


def one_round(scratch, players):
    """Each row's seconds, and those of what it is compared with."""
    backup, empty, played = (scratch / name for name in ("backup", "empty", "played"))
    generate(backup, players, 2 * DAY)
    generate(empty, 0, 0)
    generate(played, players, 0)
    play(played)
    uuid = files_of(backup)[0].stem
    listing = quick(backup, "list")
    return {
        "`import` into an empty folder": (wayhold(empty, "import", backup), listing),
        "`import` of an older backup": (wayhold(played, "import", backup), listing),
        "`migrate` to SQLite": (wayhold(played, "migrate", "--to", f"sqlite:{scratch}/copy.db"), listing),
        "`restore --all`": (wayhold(played, "restore", "--all", "--at", "1d ago", "--yes"), listing),
        "A name, with history": (quick(played, "show", "Player7"), quick(played, "show", uuid)),
        "A name, with none": (quick(backup, "show", "Player7"), quick(backup, "show", uuid)),
    }


def main(players):
    build()
    # Nothing is deleted before the end, since ext4 creates files slowly for a while after that.
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [one_round(Path(scratch, str(number)), players) for number in range(ROUNDS)]
    print("| Work | Time | A `list`, or a UUID | Ratio |\n|---|---|---|---|")
    for name in rounds[0]:
        seconds, other = (statistics.median(each[name][side] for each in rounds) for side in range(2))
        print(f"| {name} | {seconds:.3f} s | {other:.3f} s | {seconds / other:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
