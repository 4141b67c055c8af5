"""The framework's share of a default run: hashing, the cache, previews and the report.

As a script, this is the `imgfw` command with a clock on each of those.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import fresh, table
from real_data import DATA

PARTS = ("Hashing", "Cache", "Previews", "Report")
REAL = {
    "lightfield.depth": ("lightfield/cotton", "lightfield/lytro", "lightfield/gantry"),
    "photometric.normals": ("photometric/catPNG", "photometric/rti/item7"),
    "mpi.sharp": ("stacks/pcb", "stacks/apertures"),
    "mpi.stack": ("stacks/pcb", "stacks/phone_boxes"),
}


def _row(label, *words):
    runs = [fresh(sys.executable, "-m", "benchmarks.overhead", *words, runs=1) for _ in range(3)]
    parts = [json.loads(each.output.splitlines()[-1]) for each in runs]
    shares = [100 * sum(spent.values()) / run.seconds for spent, run in zip(parts, runs, strict=True)]
    medians = (statistics.median(each[name] for each in parts) for name in PARTS)
    return label, statistics.median(each.seconds for each in runs), *medians, statistics.median(shares)


def _table(heading, rows):
    table(heading, ["Run", "Seconds", *PARTS, "Share, %"], rows)


def share_on_real_captures():
    cases = [(recipe, DATA / name) for recipe, names in REAL.items() for name in names]
    _table("The framework's seconds", (_row(f"{recipe}, {path.name}", "run", recipe, path) for recipe, path in cases))


def share_on_simulations():
    from imgfw.registry import installed_plugins
    from imgfw_flicker import SimulateClip

    with tempfile.TemporaryDirectory() as scratch:
        SimulateClip(height=1080, width=1920, frames=50, bits=8, encoding="srgb").read().clip.save(
            Path(scratch, "clip")
        )
        cases = [(name,) for name in sorted(installed_plugins().recipes) if name.endswith(".demo")]
        cases += [(name, Path(scratch, "clip")) for name in ("flicker.separate", "flicker.steady")]
        _table("The framework's seconds on simulations", (_row(each[0], "run", *each) for each in cases))


def main():
    from imgfw import cache, cli, execution, output, report, runner

    spent = dict.fromkeys(PARTS, 0.0)
    clocked = {
        "Hashing": [(runner, "contents_hashes"), (output.OutputFolder, "publish")],
        "Cache": [(execution, "step_key"), (runner, "result_key"), (cache.Cache, "get"), (cache.Cache, "put")],
        "Previews": [(report, "_panels")],
        "Report": [(report, "write_page"), (runner, "_versions")],
    }

    def with_clock(part, work):
        def timed(*given, **options):
            began = time.perf_counter()
            result = work(*given, **options)
            spent[part] += time.perf_counter() - began
            return result

        return timed

    for part, places in clocked.items():
        for owner, name in places:
            setattr(owner, name, with_clock(part, getattr(owner, name)))
    cli.main(standalone_mode=False)
    print(json.dumps(spent))


if __name__ == "__main__":
    main()
