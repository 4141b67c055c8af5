"""shinestacker's alignment and pyramid on a folder, with its defaults. It runs in the peers' environment."""

import sys
from pathlib import Path

from shinestacker import AlignFrames, CombinedActions, FocusStack, PyramidStack, StackJob

Path("source").symlink_to(sys.argv[1])
job = StackJob("job", str(Path.cwd()), input_path="source")
job.add_action(CombinedActions("align", [AlignFrames()]))
job.add_action(FocusStack("stack", PyramidStack()))
job.run()
assert any(Path("stack").iterdir())
