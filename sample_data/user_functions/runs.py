"""A reducer for transform.sql: one line for each run of lines that have the same first field."""

import sys
from itertools import groupby

rows = (line.rstrip("\n").split("\t") for line in sys.stdin)
for key, run in groupby(rows, key=lambda row: row[0]):
    print(key, ">".join(row[1] for row in run), sep="\t")
