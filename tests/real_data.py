"""Where the real captures are. They are not part of the project, so their users skip without them."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("IMGFW_TEST_DATA", ROOT.parent / "shared" / "data"))
