"""`make bench`: runs the benchmarks named, or all of them, and prints the tables of docs/figures.md."""

import sys

from benchmarks import lightfield
from benchmarks.measure import THREADS
from real_data import DATA

known = {each.__name__: each for each in lightfield.BENCHMARKS}
if unknown := set(sys.argv[1:]) - known.keys():
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.")
print(f"Threads: {THREADS}")
for name in sys.argv[1:] or known:
    if known[name] in lightfield.ON_REAL_CAPTURES and not DATA.exists():
        print(f"\nSkipped {name}: the real captures are absent.")
    else:
        known[name]()
