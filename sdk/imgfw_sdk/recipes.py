"""A plugin's recipes, from its folder of pipeline files."""

from pathlib import Path


def recipes_in(module_file: str, plugin: str) -> dict[str, Path]:
    """For `imgfw_recipes`: each `recipes/NAME.yaml` beside `module_file`, which is `__file__`, as "plugin.NAME"."""
    return {f"{plugin}.{file.stem}": file for file in sorted(Path(module_file).with_name("recipes").glob("*.yaml"))}
