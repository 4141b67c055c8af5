"""plenpy's default method on a benchmark scene: SCENE RESULT.npy RUNS. With RUNS over 0, prints its warm seconds."""

import sys
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
from plenpy.lightfields import LightField

from benchmarks.warm import warm_seconds

files = sorted(Path(sys.argv[1]).glob("input_Cam*.png"))
views = np.stack([imageio.imread(file) for file in files]).astype(np.float32) / 255
light_field = LightField(views.reshape(9, 9, *views.shape[1:]))
if runs := int(sys.argv[3]):
    seconds, (disparity, _) = warm_seconds(light_field.get_disparity, runs)
    print(seconds)
else:
    disparity, _ = light_field.get_disparity()
np.save(sys.argv[2], np.asarray(disparity, np.float32))
