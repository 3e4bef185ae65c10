"""Times the same simple Python functions in hivelite and in DuckDB's Python API, and checks that the answers agree.

Both read a table that is already in memory. DuckDB is timed with the plain function, and with the function mapped over
Arrow arrays. Install numpy, pandas and pyarrow beside it.
"""

import argparse
import inspect
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow


def twice(number: int) -> int:
    return 2 * number


def shout(word: str) -> str:
    return word.upper() + "!"


CASES: list[tuple[Callable[[Any], Any], str, str]] = [
    (twice, "bigint", "select sum(twice(n)) from t"),
    (shout, "string", "select sum(length(shout(word))) from t"),
]


def in_hivelite(program: str, folder: Path, name: str, returns: str, query: str, runs: int) -> tuple[int, float]:
    script = f"""
        create table t (n bigint, word string) row format delimited fields terminated by ',';
        load data local inpath 't.csv' into table t;
        create temporary function {name} as 'f.{name}' returns {returns} using file 'f.py';
        {f"{query};" * runs}"""
    command = [program, "--outputformat", "tsv2", "-e", script]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds = [float(found) for found in re.findall(r"Time taken: ([\d.]+)", finished.stderr)]
    return int(finished.stdout.split()[-1]), min(seconds[-runs:])


def in_duckdb(
    folder: Path, function: Callable[[Any], Any], returns: str, query: str, runs: int, arrow: bool
) -> tuple[int, float]:
    def over_arrays(values: Any) -> Any:
        return pyarrow.array(map(function, values.to_pylist()))

    database: Any = duckdb.connect()
    database.execute("create table t (n bigint, word string)")
    database.execute("insert into t from read_csv(?, header = false)", [str(folder / "t.csv")])
    code, kind = (over_arrays, "arrow") if arrow else (function, "native")
    database.create_function(function.__name__, code, [returns], returns, type=kind)
    results = []
    for _ in range(runs):
        start = time.perf_counter()
        results.append((database.execute(query).fetchone()[0], time.perf_counter() - start))
    return min(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hivelite", type=Path, help="a release build")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "f.py").write_text(inspect.getsource(twice) + inspect.getsource(shout))
        (folder / "t.csv").write_text("".join(f"{n},word{n % 99991}\n" for n in range(options.rows)))
        print(f"| {options.rows:,} rows | hivelite | DuckDB {duckdb.__version__} | DuckDB with Arrow |")
        print("|---|---|---|---|")
        for function, returns, query in CASES:
            program = str(options.hivelite.resolve())
            answer, ours = in_hivelite(program, folder, function.__name__, returns, query, options.runs)
            theirs = [in_duckdb(folder, function, returns, query, options.runs, arrow) for arrow in (False, True)]
            if any(other != answer for other, _ in theirs):
                raise SystemExit(f"{query}: hivelite gives {answer}, and DuckDB {theirs}")
            cells = [f"{ours:.2f} s", *(f"{seconds:.2f} s ({seconds / ours:.1f}x)" for _, seconds in theirs)]
            print(f"| `{function.__name__}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
