"""Results in the layout that the 4D Light Field Benchmark takes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from imgfw_sdk import InputError, progress, run


def write_submission(scenes: Sequence[Path], output: Path, recipe: str, changes: Mapping[str, object]) -> None:
    """Write `disp_maps/SCENE.pfm` and `runtimes/SCENE.txt`, once every scene has run.

    The runtime is that of the step "depth" in seconds, uncached, and includes decoding the views.
    """
    names = [scene.resolve().stem if scene.is_file() else scene.resolve().name for scene in scenes]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'Two scenes are named "{twice[0]}".')
    files = [(output / "disp_maps" / f"{name}.pfm", output / "runtimes" / f"{name}.txt") for name in names]
    if taken := [file for pair in files for file in pair if file.exists()]:
        raise InputError(f"{taken[0]}: exists. Move it, or choose another output folder.")
    for file in files[0]:
        file.parent.mkdir(parents=True, exist_ok=True)
    # The first run also pays for loading torch and the weights, which is no scene's time.
    run(recipe, scenes[0], set=changes, cache=False)
    steps = [run(recipe, scene, set=changes, cache=False).steps["depth"] for scene in progress(scenes, "Scenes")]
    for (map_file, time_file), step in zip(files, steps, strict=True):
        step.outputs["disparity"].save(map_file)
        time_file.write_text(f"{step.seconds:.4f}\n")
