"""trace_cases.py HIVELITE FOLDER...: each query of the case files has a plan, and a trace that ends in its rows."""

import os
import re
import subprocess
import sys
from pathlib import Path

MARK = "end=reached\n"
QUERY = re.compile(r"\s*(select|with|from|\()(?!.*\binsert\b)", re.IGNORECASE | re.DOTALL)


def last_rows(printed: str) -> list[str]:
    """Those of the last JSON array."""
    return sorted(line.rstrip(",") for line in f"\n{printed}".rsplit("\n[", 1)[-1].splitlines() if line.startswith("{"))


def check(hivelite: Path, file: Path) -> tuple[int, int]:
    """How many queries the file has, and how many of them fail."""
    text = re.sub(r"^--(?!# fails).*\n", "", file.read_text(), flags=re.MULTILINE)
    script, queries = "set end=reached;\n", []
    for statement, fails in re.findall(r"(.*?);\n(--# fails\n)?", text, flags=re.DOTALL):
        if not fails and QUERY.match(statement):
            queries.append(statement)
            script += f"explain {statement}; set end; trace 1000000 {statement}; set end; {statement}; set end;\n"
        elif not fails:
            script += f"{statement};\n"
    command = [str(hivelite), "-S", "--outputformat", "json", "--hiveconf", "hivelite.text.exact=true"]
    done = subprocess.run(
        command, input=script, cwd=file.parent, env={**os.environ, "TZ": "UTC"}, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{file}: {done.stderr}")
    printed = done.stdout.split(MARK)
    outcomes = zip(queries, printed[1::3], printed[2::3], strict=True)
    failed = [query for query, trace, rows in outcomes if last_rows(trace) != last_rows(rows)]
    for query in failed:
        print(f"{file}: the trace ends in other rows: {query}")
    return len(queries), len(failed)


files = [file for folder in sys.argv[2:] for file in sorted(Path(folder).glob("*.sql"))]
total, failures = map(sum, zip(*(check(Path(sys.argv[1]).absolute(), file) for file in files), strict=True))
print(f"{total - failures} of {total} traces end in their query's rows")
sys.exit(failures > 0)
