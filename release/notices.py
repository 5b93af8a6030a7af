#!/usr/bin/env python3
"""Prints the notices that the crates linked into a package ask for, on any platform.

Usage: notices.py MANIFEST [flags of `cargo tree`, such as -p, --features or --locked]
"""

import json
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ALLOWED = {"Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "ISC", "MIT", "Unicode-3.0", "Zlib"}
STANDARD_TEXTS = Path(__file__).parent / "licences"
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|unlicense|notice|copyright)([-._].*)?(?<!\.rs)", re.I)
NOT_LINKED = {"benches", "examples", "target", "tests"}
# Zstandard offers BSD or the GPL, and fabmix takes BSD.
NOT_TAKEN = {("zstd-sys", "zstd/COPYING")}
# This crate keeps its licence and copyright lines under another name.
ALSO_TAKEN = {("r-efi", "AUTHORS")}

PREFACE = """\
Third-party notices

fabmix is built with the software below. The list covers every platform, so one build holds only part of it.
Where a choice of licences is offered, fabmix takes a permissive one. The texts follow the list.
Tables of characters, in the standard library and in crates, derive from data of Unicode, Inc.
"""

Package = dict[str, Any]


@dataclass
class Work:
    """Something that is linked in, with its licence texts by their names."""

    title: str
    licence: str
    authors: str
    texts: dict[str, str]


def cargo(*arguments: str) -> str:
    finished = subprocess.run(["cargo", *arguments], stdout=subprocess.PIPE, encoding="utf-8")
    if finished.returncode:
        sys.exit(finished.returncode)
    return finished.stdout


def linked_packages(manifest: str, flags: list[str]) -> list[Package]:
    # Only `cargo tree` keeps one member's features from another's, and only `cargo metadata` gives folders.
    shape = ["--edges=normal,no-proc-macro", "--target=all", "--prefix=none", "--color=never"]
    tree = cargo("tree", "--manifest-path", manifest, *shape, *flags)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    shared = [flag for flag in flags if flag in ("--frozen", "--locked", "--offline")]
    metadata = cargo("metadata", "--manifest-path", manifest, "--format-version=1", "--all-features", *shared)
    return [
        package
        for package in json.loads(metadata)["packages"]
        if (package["name"], f"v{package['version']}") in linked
        and (package["source"] or not package["name"].startswith("fabmix"))
    ]


def choices(expression: str) -> list[set[str]]:
    """Each set of licences that satisfies an SPDX expression. Older crates write OR as a slash."""
    tokens = re.findall(r"[()]|[^\s()]+(?: WITH [^\s()]+)?", expression.replace("/", " OR "))

    def take(token: str) -> bool:
        return tokens[:1] == [token] and bool(tokens.pop(0))

    def one() -> list[set[str]]:
        if not take("("):
            return [{tokens.pop(0)}] if tokens else []
        inner = either()
        return inner if take(")") else []

    def both() -> list[set[str]]:
        left = one()
        return [first | rest for rest in both() for first in left] if take("AND") else left

    def either() -> list[set[str]]:
        left = both()
        return left + either() if take("OR") else left

    found = either()
    return [] if tokens else found


def own_texts(package: Package) -> dict[str, str]:
    """A crate's licence files, with those of the code that it bundles in subfolders."""
    root = Path(package["manifest_path"]).parent
    texts = {}
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()):
        key, parts = (package["name"], name), name.split("/")
        is_named = LICENCE_FILE.fullmatch(parts[-1]) or parts[0].lower() == "licenses" or key in ALSO_TAKEN
        if is_named and parts[0] not in NOT_LINKED and key not in NOT_TAKEN:
            texts[name] = (root / name).read_text("utf-8", errors="replace")
    return texts


def standard_texts(licences: set[str]) -> dict[str, str]:
    """The texts of all these licences, or none if one is not at hand."""
    paths = [STANDARD_TEXTS / f"{licence}.txt" for licence in sorted(licences)]
    if not all(path.exists() for path in paths):
        return {}
    return {f"standard text of {path.stem}": path.read_text("utf-8") for path in paths}


def describe(package: Package, packages: list[Package]) -> Work:
    title, licence = f"{package['name']} {package['version']}", package["license"] or ""
    allowed = [choice for choice in choices(licence) if choice <= ALLOWED]
    if not allowed:
        sys.exit(f"error: the licence of {title}, {licence or 'not stated'}, is not on the allow-list")

    texts = own_texts(package)
    # A crate without files is often a small part of a repository whose main crate has them.
    for other in packages:
        if not texts and all(
            package[key] and package[key] == other[key] for key in ("repository", "license")
        ):
            texts = {f"{name} of {other['name']}": text for name, text in own_texts(other).items()}
    for choice in allowed:
        texts = texts or standard_texts(choice)
    if not texts:
        sys.exit(f"error: {title} has no licence file, so add the text of {licence} to {STANDARD_TEXTS}")

    authors = ", ".join(re.sub(r"\s+<.*", "", author) for author in package["authors"])
    return Work(title, licence, authors or f"The authors of {package['name']}", texts)


def runtimes() -> list[Work]:
    """What the compilers link in, which cargo does not list."""
    return [
        Work(
            "Rust's standard library, and the crates inside it",
            "(MIT OR Apache-2.0) AND Unicode-3.0",
            "The Rust Project Developers, Alex Crichton, The Crossbeam Project Developers, Unicode, Inc.",
            standard_texts({"Apache-2.0", "MIT", "Unicode-3.0"}),
        ),
        Work("Zig's runtime, in builds linked by Zig", "MIT", "Zig contributors", standard_texts({"MIT"})),
    ]


def render(works: list[Work]) -> str:
    lines = [PREFACE]
    # Copies of a text often differ only in their white space.
    texts: dict[str, tuple[str, list[str]]] = {}
    for work in works:
        lines += [work.title, f"    Licence: {work.licence}", f"    Authors: {work.authors}"]
        for name, text in work.texts.items():
            texts.setdefault("".join(text.split()), (text, []))[1].append(f"{work.title} ({name})")
    for text, users in texts.values():
        heading = textwrap.fill("; ".join(users), 100, break_on_hyphens=False)
        lines += ["", "=" * 100, heading, "-" * 100, text.strip("\n")]
    return "\n".join(lines) + "\n"


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    packages = linked_packages(sys.argv[1], sys.argv[2:])
    works = runtimes() + [describe(package, packages) for package in packages]
    # Windows would otherwise write in its code page, which lacks some authors' names.
    sys.stdout.buffer.write(render(works).encode())


if __name__ == "__main__":
    main()
