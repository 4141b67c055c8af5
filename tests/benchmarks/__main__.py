"""`make bench`: runs the benchmarks named, or all of them, and prints the tables of docs/figures.md."""

import sys

from benchmarks import lightfield, photometric
from benchmarks.measure import THREADS
from real_data import DATA

ON_REAL_CAPTURES = (
    lightfield.methods,
    lightfield.confidence,
    lightfield.overhead,
    photometric.normals,
    photometric.integration,
)

known = {each.__name__: each for each in (*ON_REAL_CAPTURES, lightfield.scaling)}
if unknown := set(sys.argv[1:]) - known.keys():
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.")
print(f"Threads: {THREADS}")
for name in sys.argv[1:] or known:
    if known[name] in ON_REAL_CAPTURES and not DATA.exists():
        print(f"\nSkipped {name}: the real captures are absent.")
    else:
        known[name]()
