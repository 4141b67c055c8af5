"""The time of a call in a process that has made it before. Peers' environments import this too."""

import statistics
import time


def warm_seconds(work, runs):
    """The median time of `runs` calls, after one that is not counted, and the result."""
    result, seconds = work(), []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result
