"""`make bench`: runs the benchmarks named, or all of them, and prints the tables of docs/figures.md.

A benchmark is any public function without parameters in a module of this folder. Name it as MODULE.FUNCTION, or by
either part alone.
"""

import ast
import importlib
import sys
from pathlib import Path

from benchmarks.measure import THREADS
from real_data import DATA


def _benchmarks(file):
    # Read, not imported: some modules here are scripts for the peers' environment.
    functions = [each for each in ast.parse(file.read_bytes()).body if isinstance(each, ast.FunctionDef)]
    names = [each.name for each in functions if not ast.unparse(each.args) and each.name != "main"]
    return [f"{file.stem}.{name}" for name in names if name[0] != "_"]


def _chosen(known, word):
    if found := [name for name in known if word in (name, *name.split("."))]:
        return found
    sys.exit(f"No benchmark {word}. Choose from: {', '.join(known)}.")


def _run(name):
    module, function = name.split(".")
    try:
        getattr(importlib.import_module(f"benchmarks.{module}"), function)()
    except Exception as error:
        if DATA.exists() or str(DATA) not in str(error):
            raise
        print(f"\nSkipped {name}: the real captures are absent.")


if __name__ == "__main__":
    known = [name for file in sorted(Path(__file__).parent.glob("*.py")) for name in _benchmarks(file)]
    chosen = [name for word in sys.argv[1:] for name in _chosen(known, word)]
    print(f"Threads: {THREADS}")
    for name in dict.fromkeys(chosen or known):
        _run(name)
