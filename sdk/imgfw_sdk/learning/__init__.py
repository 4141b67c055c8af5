"""Training and inference, shared by all plugins. Every module here but `settings` loads torch."""

import os

# On Linux, huge pages spare torch most of the page faults of its large tensors: a quarter of an
# inference's time. torch reads this at its first allocation.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
