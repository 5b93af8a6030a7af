"""Adds a release's flags, JSON keys and CSV headers to interface.json: `python list_interface.py PROGRAM`.

The runs are those that the file names. To cover another, add its line there with an empty value.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

KINDS = {bool: "boolean", int: "number", float: "number", str: "text"}


def run(line):
    return subprocess.run([sys.argv[1], *line.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def leaves(value, path=""):
    """The path and the kind of each value that is not null. `*` stands for any entry of a list."""
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from leaves(entry, f"{path}/{key}")
    elif isinstance(value, list):
        for entry in value:
            yield from leaves(entry, f"{path}/*")
    elif value is not None:
        yield path, KINDS[type(value)]


def meaning(line, path):
    """A key is listed once for a command, whichever run or column shows it first."""
    return line.split()[0], re.sub(r"/parameters/[^/]+", "/parameters", path)


if __name__ == "__main__":
    file = Path("interface.json")
    interface = json.loads(file.read_text())

    for command in interface["flags"]:
        flags = re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", run(f"{command} --help"), re.M)
        interface["flags"][command] = " ".join(dict.fromkeys(interface["flags"][command].split() + flags))

    listed = {meaning(line, path) for line, keys in interface["json"].items() for path in keys}
    for line, keys in interface["json"].items():
        for path, kind in leaves(json.loads(run(line))):
            if meaning(line, path) not in listed:
                listed.add(meaning(line, path))
                keys[path] = kind

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.csv")
        for line in interface["csv"]:
            run(line.replace("OUT", str(out)))
            interface["csv"][line] = out.read_text().splitlines()[0]

    file.write_text(json.dumps(interface, indent=1) + "\n")
