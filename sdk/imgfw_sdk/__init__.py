"""All that a plugin imports. Importing this loads neither torch nor OpenCV."""

from imgfw.data import ColourBar, Data, Figures, Panel
from imgfw.errors import InputError, nearest
from imgfw.hooks import hookimpl
from imgfw.runner import run
from imgfw.runtime import note, progress, thread_count
from imgfw.steps import Capture, Estimator, Evaluator, Step
from imgfw_sdk.files.folders import find_file, image_files
from imgfw_sdk.frames import ArrayFrames, ComputedFrames, FileFrames, Frames, in_threads
from imgfw_sdk.recipes import recipes_in
from imgfw_sdk.types.captures import Clip, DualPixelPair, FocusStack, LightField, LitImages
from imgfw_sdk.types.chart import Chart
from imgfw_sdk.types.geometry import Camera, PointCloud
from imgfw_sdk.types.image import Image
from imgfw_sdk.types.maps import Confidence, Depth, Disparity, DisparityEstimate, ErrorMap, Map, Mask, Normals

__all__ = [
    "ArrayFrames",
    "Camera",
    "Capture",
    "Chart",
    "Clip",
    "ColourBar",
    "ComputedFrames",
    "Confidence",
    "Data",
    "Depth",
    "Disparity",
    "DisparityEstimate",
    "DualPixelPair",
    "ErrorMap",
    "Estimator",
    "Evaluator",
    "Figures",
    "FileFrames",
    "FocusStack",
    "Frames",
    "Image",
    "InputError",
    "LightField",
    "LitImages",
    "Map",
    "Mask",
    "Normals",
    "Panel",
    "PointCloud",
    "Step",
    "find_file",
    "hookimpl",
    "image_files",
    "in_threads",
    "nearest",
    "note",
    "progress",
    "recipes_in",
    "run",
    "thread_count",
]
