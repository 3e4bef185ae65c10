"""Copies case files, leaving out the lines of Spark's start-up log that were recorded as rows."""

import re
import sys
from pathlib import Path

LOG_LINE = re.compile(r"--> (\d\d/\d\d/\d\d \S+ WARN |Setting default log level|To adjust logging level)")

source, target = map(Path, sys.argv[1:])
for file in source.glob("*.sql"):
    kept, dropped = [], 0
    for line in file.read_text().splitlines():
        if LOG_LINE.match(line):
            dropped += 1
        elif dropped and line.startswith("--# "):
            kept.append(f"--# {int(line.split()[1]) - dropped} rows")
            dropped = 0
        else:
            kept.append(line)
    (target / file.name).write_text("\n".join(kept) + "\n")
