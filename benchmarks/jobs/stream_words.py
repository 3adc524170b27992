"""The usual Streaming mapper."""

import sys

sys.stdin.reconfigure(errors="replace")
for line in sys.stdin:
    for word in line.split():
        print(f"{word}\t1")
