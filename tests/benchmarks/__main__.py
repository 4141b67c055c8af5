"""`make bench`: runs the benchmarks named, or all of them, and prints the tables of docs/figures.md."""

import sys

from benchmarks import flicker, lightfield, mpi, photometric
from benchmarks.measure import THREADS
from real_data import DATA

ON_REAL_CAPTURES = (
    lightfield.methods,
    lightfield.confidence,
    lightfield.overhead,
    photometric.normals,
    photometric.unknown_lights,
    photometric.flat_and_round,
    photometric.integration,
    mpi.stacks,
    mpi.predictions,
    mpi.real_stacking_speed,
    *flicker.ON_REAL_CAPTURES,
)

known = {
    each.__name__: each
    for each in (
        *ON_REAL_CAPTURES,
        lightfield.scaling,
        photometric.many_pixels,
        mpi.stacking_speed,
        mpi.many_frames,
        *flicker.SIMULATED,
    )
}
if unknown := set(sys.argv[1:]) - known.keys():
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.")
print(f"Threads: {THREADS}")
for name in sys.argv[1:] or known:
    if known[name] in ON_REAL_CAPTURES and not DATA.exists():
        print(f"\nSkipped {name}: the real captures are absent.")
    else:
        known[name]()
