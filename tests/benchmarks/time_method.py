"""Prints the warm seconds of one method on a scene in memory: STEP PARAMETERS SCENE, or `epinet` PRECISION."""

import json
import sys

import torch

from benchmarks.networks import Epinet
from benchmarks.warm import warm_seconds
from imgfw.registry import installed_plugins
from imgfw_lightfield import ReadLightField
from imgfw_sdk import ArrayFrames, LightField
from imgfw_sdk.learning.devices import reuse_freed_memory

if sys.argv[1] == "epinet":
    reuse_freed_memory()  # As our own networks have it.
    network, (volumes,) = Epinet().eval().to(memory_format=torch.channels_last), Epinet.example("cpu")
    with torch.inference_mode(), torch.autocast("cpu", enabled=sys.argv[2] == "bfloat16"):
        print(warm_seconds(lambda: network(volumes), 3)[0])
else:
    step = installed_plugins().steps[sys.argv[1]](**json.loads(sys.argv[2]))
    on_disk = ReadLightField(path=sys.argv[3]).read().light_field
    light_field = LightField(ArrayFrames(list(on_disk.frames)), on_disk.offsets)
    print(warm_seconds(lambda: step.estimate(light_field), 5)[0])
