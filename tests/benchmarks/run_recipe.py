"""Prints the seconds of `imgfw.run` on each input, after a first call that is not counted: RECIPE CHANGES INPUT..."""

import json
import sys
import time

import imgfw

recipe, changes, inputs = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3:] or [None]


def _seconds(given):
    began = time.perf_counter()
    imgfw.run(recipe, given, set={key: value.format(given) for key, value in changes.items()}, cache=False)
    return time.perf_counter() - began


print(json.dumps([_seconds(each) for each in (inputs[0], *inputs)][1:]))
