"""Has a released binary write `stored.tar.gz`. Usage: make.py WAYHOLD POSTGRES_URL MYSQL_URL, with two empty databases."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

BINARY, POSTGRES, MYSQL = sys.argv[1:]
PLAYERS = {name: f"00000000-0000-4000-8000-00000000000{n}" for n, name in enumerate(["Ada", "Bea", "Cyd"], 1)}


def run(*command):
    environment = {**os.environ, "USER": "operator", "TZ": "UTC"}
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, env=environment).stdout


def wayhold(line):
    return json.loads(run(BINARY, "--dir", "server", "--json", "--yes", *line.split()))


def change(line, status="changed"):
    report = wayhold(line)
    assert report["status"] == status, report


def game_saves(name, *stacks):
    """Writes a player who has these stacks in their three slots."""
    items = {
        str(slot): {"Id": item, "Quantity": count, "Durability": 0.0, "MaxDurability": 0.0}
        for slot, (item, count) in enumerate(stacks)
    }
    inventory = {"Version": 4, "Storage": {"Id": "Simple", "Capacity": 3, "Items": items}}
    components = {
        "Nameplate": {"Text": name},
        "Transform": {"Position": {"X": 1.5, "Y": 70.0, "Z": 2.5}, "Rotation": {"Pitch": 0.0, "Yaw": 0.0, "Roll": 0.0}},
        "Player": {"Version": 5, "PlayerData": {"World": "default"}, "Inventory": inventory, "GameMode": "Adventure"},
        # This makes the player large enough for a change to be stored as a delta.
        "Mod_Diary": {"Pages": [f"{page * 2654435761 % 2**32:08x}" for page in range(150)]},
    }
    # Revisions are dated to the millisecond, and files by a coarser clock.
    time.sleep(0.1)
    Path(f"server/universe/players/{PLAYERS[name]}.json").write_text(json.dumps({"Components": components}, indent=2))


def play():
    Path("server/universe/players").mkdir(parents=True)
    game_saves("Ada", ("Ore_Iron", 10))
    change("give Ada Ore_Gold 5 --id order-1")
    change("tp Ada 100 80 -20 --id trip")
    change("homes Ada set base 120 75 -40")
    wayhold("pin Ada --at 2")

    game_saves("Bea", ("Ore_Cobalt", 7))
    change("give Bea Wood_Oak 1")
    game_saves("Bea", ("Wood_Oak", 1), ("Rock_Basalt", 2), ("Soil_Dirt", 3))
    change("restore Bea --at 2 --only lost-items --id lost", "waiting")
    change("give Bea Ore_Gold 3 --id order-2", "waiting")

    game_saves("Cyd", ("Ore_Iron", 4))
    change("remove Cyd", "removed")
    wayhold("warps set arena 20 70 -8 --world pit --server games")


def answers():
    """What the released binary says of what it has stored, by command line."""
    lines = ["list", "warps", "homes Ada", "inbox Bea"]
    for player in PLAYERS.values():
        lines.append(f"history {player}")
        states = [entry["revision"] for entry in wayhold(f"history {player}") if not entry["removed"]]
        lines += [f"show {player} --raw --at {revision}" for revision in states]
    return {line: wayhold(line) for line in lines}


def write_dump(file, *command):
    # A line with a backslash command is for the dump's own client program.
    lines = run(*command).splitlines(keepends=True)
    Path(file).write_text("".join(line for line in lines if not line.startswith(("\\", "/*M!999999"))))


archive = Path(__file__).resolve().with_name("stored.tar.gz")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    play()
    Path("answers.json").write_text(json.dumps(answers(), indent=1))
    for target in ["sqlite:players.db", POSTGRES, MYSQL]:
        wayhold(f"migrate --to {target}")
    write_dump("postgres.sql", "pg_dump", "--inserts", "--no-owner", "--no-privileges", POSTGRES)
    url = urlsplit(MYSQL)
    login = [f"-h{url.hostname}", f"-P{url.port}", f"-u{url.username}", f"--password={url.password or ''}"]
    write_dump("mysql.sql", "mariadb-dump", "--no-defaults", "--hex-blob", "--compact", *login, url.path[1:])
    with tarfile.open(archive, "w:gz") as tar:
        for name in sorted(os.listdir()):
            tar.add(name)
