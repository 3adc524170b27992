"""Runs a job's mapper on standard input, and throws away what it yields."""

import runpy
import sys
from collections import deque
from itertools import chain

sys.stdin.reconfigure(errors="surrogateescape")
mapper = runpy.run_path(sys.argv[1])["mapper"]
deque(chain.from_iterable(map(mapper, sys.stdin)), maxlen=0)
