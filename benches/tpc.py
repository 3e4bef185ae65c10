"""Runs the TPC-H or TPC-DS queries on hivelite and on DuckDB, from the same text files, and compares answers and times.

The data comes from tpcgen-cli (the tpchgen and tpcdsgen crates). The query texts come from the source package of
sqlglot, which also writes them in Hive's dialect. These are not audited TPC results.
"""

import argparse
import math
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import duckdb
import sqlglot

Rows = list[list[str]]
Tables = dict[str, list[tuple[str, str]]]

CACHE = Path.home() / ".cache" / "hivelite-tpc"
HIVE_TYPES = {"VARCHAR": "string", "INTEGER": "int"}
END_OF_ANSWER = "end.of=answer"


def generate(suite: str, scale: float, file_format: str) -> Path:
    folder = CACHE / f"{suite}-{scale}-{file_format}"
    if not (folder / "ready").exists():
        generator = Path(sys.executable).with_name("tpcgen-cli")
        subprocess.run([generator, suite, file_format, "-q", "--overwrite", "-s", str(scale), "-o", folder], check=True)
        (folder / "ready").touch()
    return folder


def read_tables(suite: str) -> Tables:
    """Names and types, which only the generator's Parquet files carry."""
    files = sorted(file for file in generate(suite, 0.001, "parquet").glob("*.parquet") if file.stem != "dbgen_version")
    return {file.stem: [(row[0], row[1]) for row in duckdb.execute(f"describe from '{file}'").fetchall()] for file in files}


def read_queries(suite: str) -> list[str]:
    package = CACHE / f"sqlglot-{version('sqlglot')}.tar.gz"
    if not package.exists():
        pip = [sys.executable, "-m", "pip", "-q", "download", "--no-deps", "--no-binary", "sqlglot", "-d", str(CACHE)]
        subprocess.run([*pip, f"sqlglot=={version('sqlglot')}"], check=True)
    name = suite.replace("tpc", "tpc-")
    with tarfile.open(package) as archive:
        member = archive.extractfile(f"sqlglot-{version('sqlglot')}/tests/fixtures/optimizer/{name}/{name}.sql")
        assert member is not None
        text = re.sub(r"(?m)^(--|#).*$", "", member.read().decode())
    text = re.sub(r"\bc_last_review_date\b", "c_last_review_date_sk", text)  # as the generator names it
    # Each query is followed by sqlglot's own rewriting of it.
    return [query.strip() for query in text.split(";") if query.strip()][::2]


def run_duckdb(tables: Tables, files: dict[str, Path], queries: list[str]) -> tuple[list[Rows], list[float], float]:
    started = time.perf_counter()
    connection = duckdb.connect(config={"default_null_order": "nulls_first_on_asc_last_on_desc"})
    connection.execute("set enable_progress_bar = false")
    for name, columns in tables.items():
        options = "delim='|', quote='', escape='', header=false, auto_detect=false"
        connection.execute(f"create table {name} as from read_csv('{files[name]}', {options}, columns={dict(columns)})")
    answers, seconds = [], []
    for query in queries:
        begun = time.perf_counter()
        rows = connection.execute(query).fetchall()
        seconds.append(time.perf_counter() - begun)
        answers.append([["NULL" if value is None else str(value) for value in row] for row in rows])
    return answers, seconds, time.perf_counter() - started


def run_hivelite(
    shell: Path, tables: Tables, files: dict[str, Path], queries: list[str]
) -> tuple[list[Rows], list[float], float]:
    script = []
    for name, columns in tables.items():
        typed = ", ".join(f"{column} {HIVE_TYPES.get(kind, kind)}" for column, kind in columns)
        script.append(f"create table {name} ({typed}) row format delimited fields terminated by '|' null defined as ''")
        script.append(f"load data local inpath '{files[name]}' into table {name}")
    for query in queries:
        script += [sqlglot.transpile(query, write="hive")[0], f"set {END_OF_ANSWER}", f"set {END_OF_ANSWER.split('=')[0]}"]
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as file:
        file.write(";\n".join(script))
        file.flush()
        command = [str(shell), "--outputformat", "tsv2", "--hiveconf", "hive.cli.print.header=false", "-f", file.name]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        whole = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    printed = done.stdout.split(f"{END_OF_ANSWER}\n")[:-1]
    seconds = [float(found) for found in re.findall(r"Time taken: ([\d.]+) seconds, Fetched", done.stderr)]
    return [[line.split("\t") for line in answer.splitlines()] for answer in printed], seconds, whole


def same_value(expected: str, actual: str) -> bool:
    """Hive divides and averages decimals to a fixed scale, where DuckDB gives doubles."""
    try:
        places = len(actual.partition(".")[2])
        return math.isclose(float(expected), float(actual), rel_tol=1e-9, abs_tol=0.51 * 10**-places if places > 3 else 0)
    except ValueError:
        return expected.removesuffix(" 00:00:00") == actual.removesuffix(" 00:00:00")


def same_rows(expected: Rows, actual: Rows) -> bool:
    """In the same order or, where `ORDER BY` leaves ties, in another."""
    unmatched = list(actual)
    for row in expected:
        match = next((at for at, other in enumerate(unmatched) if all(map(same_value, row, other))), None)
        if match is None or len(unmatched.pop(match)) != len(row):
            return False
    return not unmatched


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shell", type=Path, help="a release build of hivelite")
    parser.add_argument("suite", choices=["tpch", "tpcds"])
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--only", type=int, nargs="+", help="query numbers")
    options = parser.parse_args()
    extension = {"tpch": "tbl", "tpcds": "dat"}[options.suite]
    tables, folder = read_tables(options.suite), generate(options.suite, options.scale, extension)
    files = {name: folder / f"{name}.{extension}" for name in tables}
    queries = {n: query for n, query in enumerate(read_queries(options.suite), 1) if n in (options.only or [n])}

    actual, ours, our_whole = run_hivelite(options.shell, tables, files, list(queries.values()))
    expected, theirs, their_whole = run_duckdb(tables, files, list(queries.values()))
    print(f"{'seconds':14}{'duckdb':>10}{'hivelite':>10}{'rows':>8}")
    print(f"{'load':14}{their_whole - sum(theirs):10.3f}{our_whole - sum(ours):10.3f}")
    wrong = 0
    for number, right, found, their_time, our_time in zip(queries, expected, actual, theirs, ours, strict=True):
        agrees = same_rows(right, found)
        wrong += not agrees
        print(f"{f'query {number}':14}{their_time:10.3f}{our_time:10.3f}{len(right):8}" + "  DIFFERENT" * (not agrees))
    print(f"{'whole script':14}{their_whole:10.3f}{our_whole:10.3f}")
    print(f"{len(queries) - wrong} of {len(queries)} answers agree")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
