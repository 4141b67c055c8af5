"""The test kit: what every step must do, ours and anyone's. A check that fails raises AssertionError with the cause.

def test_the_plugin_passes_the_kit():
    check_plugin("gain")
"""

from collections.abc import Mapping

from imgfw.registry import installed_plugins
from imgfw_sdk.testing.checks import check_data, check_import, check_step
from imgfw_sdk.testing.examples import Examples

__all__ = ["Examples", "check_data", "check_import", "check_plugin", "check_step"]


def check_plugin(name: str, parameters: Mapping[str, Mapping[str, object]] | None = None) -> None:
    """Check each installed step called "name.STEP", on inputs that `Examples` finds with these `parameters`."""
    registry, examples = installed_plugins(), Examples(parameters)
    if problems := [text for key, text in registry.problems.items() if key.partition(".")[0] == name]:
        raise AssertionError(" ".join(problems))
    steps = [each for each in registry.steps if each.partition(".")[0] == name]
    if not steps:
        raise AssertionError(f'No installed step has a name that begins with "{name}.". Run: pip install -e .')
    for each in steps:
        examples.check(each)
