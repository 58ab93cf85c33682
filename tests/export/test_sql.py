"""The SQL, run in SQLite and DuckDB, and with ``-m servers`` in PostgreSQL and MySQL.

The servers' programs must be on PATH, or in the folder that LOGITBOOK_SERVERS names.
Each is started here, in a temporary folder, and listens only on a socket in it.
"""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

import logitbook as lb

ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# Text is given a collation that ignores case and accents, as many databases' does.
TEXT = {
    "sqlite": "TEXT COLLATE NOCASE",
    "duckdb": "TEXT COLLATE NOCASE.NOACCENT",
    "postgres": "TEXT COLLATE lenient",
    "mysql": "VARCHAR(99) COLLATE utf8mb4_general_ci",  # this one pads with spaces too
}


def program(name):
    path = shutil.which(name, path=os.environ.get("LOGITBOOK_SERVERS"))
    assert path, f"{name} is not installed. .ci/run shows how to get it."
    return path


@contextmanager
def private_folder():
    """A folder, and options that run a program as its owner. Servers refuse root."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path is short
        if ROOT:
            shutil.chown(folder, "nobody")
        yield Path(folder), {"cwd": folder} | ({"user": "nobody"} if ROOT else {})


@contextmanager
def serving(command, connect, folder, owner):
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, **owner)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                connection = connect()
                break
            except Exception:
                alive = server.poll() is None and time.monotonic() < deadline
                assert alive, (folder / "log").read_text()
                time.sleep(0.2)
        with closing(connection):
            yield connection
    finally:
        server.terminate()
        server.wait()


@contextmanager
def postgres():
    import psycopg

    with private_folder() as (folder, owner):
        data = folder / "data"
        create = [program("initdb"), "-N", "-Atrust", "-Utest", "-EUTF8", "--locale=C"]
        subprocess.run([*create, data], check=True, **owner)
        command = [program("postgres"), "-F", "-D", data, "-k", folder, "-h", ""]
        address = f"host={folder} port=5432 user=test dbname=postgres"
        with serving(
            [*command, "-p", "5432"],
            lambda: psycopg.connect(address, autocommit=True),
            folder,
            owner,
        ) as connection:
            connection.execute(
                "CREATE COLLATION lenient "
                "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            )
            yield connection


@contextmanager
def mysql():
    import pymysql

    def connect():
        socket.stat()  # the driver leaks a socket if there is nothing to connect to
        return pymysql.connect(unix_socket=str(socket), user="root", autocommit=True)

    with private_folder() as (folder, owner):
        socket = folder / "socket"
        command = [program("mysqld"), "--no-defaults", f"--datadir={folder / 'data'}"]
        subprocess.run([*command, "--initialize-insecure"], check=True, **owner)
        command += [f"--socket={socket}", "--skip-networking", "--mysqlx=OFF"]
        with serving(command, connect, folder, owner) as connection:
            connection.cursor().execute("CREATE DATABASE test")
            connection.select_db("test")
            yield connection


START = {
    "sqlite": lambda: closing(sqlite3.connect(":memory:")),
    "duckdb": lambda: duckdb.connect(config={"threads": 1}),
    "postgres": postgres,
    "mysql": mysql,
}


class Database:
    def __init__(self, dialect, connection):
        self.dialect = dialect
        self.cursor = connection.cursor()

    def load(self, data, text=None):
        mark = "`" if self.dialect == "mysql" else '"'
        kinds = {"b": "BOOLEAN", "i": "INTEGER", "f": "DOUBLE PRECISION"}
        columns = ", ".join(
            f"{mark}{name.replace(mark, 2 * mark)}{mark} "
            + kinds.get(values.dtype.kind, text or TEXT[self.dialect])
            for name, values in data.items()
        )
        self.cursor.execute("DROP TABLE IF EXISTS t")
        self.cursor.execute(f"CREATE TEMPORARY TABLE t (place INTEGER, {columns})")
        if self.dialect == "mysql":  # which cannot store infinity
            data = data.replace(np.inf, 1e308)
        cells = data.astype(object).where(data.notna(), None).to_numpy().tolist()
        slot = "%s" if self.dialect in ("postgres", "mysql") else "?"
        row = f"({', '.join([slot] * (1 + data.shape[1]))})"
        self.cursor.execute(
            f"INSERT INTO t VALUES {', '.join([row] * len(cells))}",
            [cell for place, rest in enumerate(cells) for cell in (place, *rest)],
        )

    def select(self, sql):
        # Through a table: MySQL's warnings become errors when it stores a result.
        self.cursor.execute("DROP TABLE IF EXISTS scores")
        self.cursor.execute(
            f"CREATE TEMPORARY TABLE scores AS SELECT place, {sql} AS p FROM t"
        )
        self.cursor.execute("SELECT p FROM scores ORDER BY place")
        return [p for (p,) in self.cursor.fetchall()]


@pytest.fixture(scope="module")
def started():
    """Start each database once, in whatever order the tests come."""
    with ExitStack() as stack:
        yield cache(lambda name: Database(name, stack.enter_context(START[name]())))


@pytest.fixture(
    params=[
        "sqlite",
        "duckdb",
        pytest.param("postgres", marks=pytest.mark.servers),
        pytest.param("mysql", marks=pytest.mark.servers),
    ],
)
def database(request, started):
    return started(request.param)


@pytest.fixture
def run(database):
    def run(model, data, **options):
        database.load(data)
        return database.select(model.to_sql(dialect=database.dialect, **options))

    return run


def inputs(model, data):
    return data[["y", *model._fit.specification.design.formula.regressors]]


def one_by_one(model, data):
    """What predict gives each row, or None if it refuses."""
    for j in range(len(data)):
        try:
            p = model.predict(data.iloc[[j]], extrapolate=True).item()
        except lb.DataError:
            p = np.nan
        yield None if np.isnan(p) else pytest.approx(p, abs=1e-9)


def test_sql_gives_the_probabilities(model, new, run):
    expected = pytest.approx(model.predict(new).tolist(), abs=1e-10)
    assert run(model, inputs(model, new)) == expected


def test_with_no_dialect_it_is_right_or_fails(model, new, database):
    database.load(inputs(model, new), text="TEXT")
    if database.dialect == "mysql" and model.formula != "y ~ 1":
        with pytest.raises(Exception, match="error in your SQL syntax"):
            database.select(model.to_sql())
    else:
        expected = pytest.approx(model.predict(new).tolist(), abs=1e-10)
        assert database.select(model.to_sql()) == expected


def test_with_no_dialect_no_collation_gives_a_wrong_value(train, database):
    if database.dialect != "mysql":
        model = lb.fit("y ~ g", train)
        database.load(pd.DataFrame({"g": ["a", "B", "á"]}))
        first, *rest = database.select(model.to_sql())
        assert first in (None, pytest.approx(model.predict({"g": "a"}).item()))
        assert rest == [None, None]


def test_no_number_aborts_the_query(model, new, database):
    wild = [0, -1, 2000, -2000, 1e-320, 1e-99, 1e99, -1e99, 1e300, np.inf, np.nan]
    rows = inputs(model, new).iloc[7 : 7 + len(wild)]
    rows = rows.assign(**dict.fromkeys(rows.select_dtypes(float), wild))
    expected = list(one_by_one(model, rows))
    database.load(rows, text="TEXT")
    for dialect in {database.dialect, "mysql" if database.dialect == "mysql" else None}:
        for extrapolate in (False, True):
            sql = model.to_sql(dialect=dialect, extrapolate=extrapolate)
            scored = database.select(sql)
            assert all(p in (None, e) for p, e in zip(scored, expected, strict=True))


def test_a_far_value_and_a_boolean_are_scored(train, run):
    model = lb.fit("y ~ x + z + flag", train)
    rows = pd.DataFrame({"x": 1.0, "z": [2000, -2000, 1], "flag": [True, True, False]})
    assert run(model, rows, extrapolate=True) == list(one_by_one(model, rows))


@pytest.mark.parametrize(
    "terms, options",
    [
        ("kg", {}),
        ("cr(kg, df=3)", {"cluster": "ward"}),
        ("fill(kg)", {"weights": "count"}),
        ("cut(kg, [70])", {}),
        ("log(kg)", {"impute": 2}),
    ],
)
def test_a_value_in_other_units_is_null(run, terms, options):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"kg": rng.uniform(50, 100, 400), "y": [0, 1] * 200})
    people = people.assign(ward=people.index // 10, count=2)
    if "impute" in options:
        people.loc[:39, "kg"] = np.nan
    model = lb.fit(f"y ~ {terms}", people, **options)
    rows = pd.DataFrame({"kg": [70, 110, 70_000, 0.07, -70]})  # grams, and tonnes
    expected = list(one_by_one(model, rows))
    assert run(model, rows) == [*expected[:2], None, None, None]
    assert run(model, rows, extrapolate=True) == expected


def test_spaces_that_the_reader_drops_do_not_lose_a_row(run, tmp_path):
    lines = [
        "1, 36 months",
        "0, 36 months",
        "0, 36 months",
        "0, 60 months",
        "1, 60 months",
    ]
    (tmp_path / "loans.csv").write_text("\n".join(["bad,term", *lines]))
    model = lb.fit("bad ~ term", lb.read_table(tmp_path / "loans.csv"))
    scored = run(model, pd.read_csv(tmp_path / "loans.csv"))
    assert scored == pytest.approx([1 / 3] * 3 + [1 / 2] * 2)


def test_levels_that_differ_only_in_case_stay_apart(train, run):
    rows = train.assign(g=train.g.map({"a": "AA", "b": "Aa", "c": "AA "}))
    new = pd.DataFrame({"g": ["AA", "Aa", "AA ", "aa"]})
    for term in ["C(g)", "lump(C(g))"]:
        model = lb.fit(f"y ~ {term}", rows)
        assert run(model, new) == list(one_by_one(model, new))


def test_a_label_cannot_end_its_quotes(train, run, database):
    labels = {"a": "a\\", "b": "\\' OR 1=1 --", "c": "100%s {0}"}
    rows = train.assign(g=train.g.map(labels))
    model = lb.fit("y ~ g", rows)
    expected = list(one_by_one(model, rows.head(9)))
    assert run(model, rows[["g"]].head(9)) == expected
    if database.dialect == "mysql":
        database.cursor.execute("SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'")
        scored = database.select(model.to_sql(dialect="mysql"))
        database.cursor.execute("SET sql_mode = DEFAULT")
        assert scored == expected


def test_levels_that_never_occur_together_get_null(train, run):
    rows = train.assign(ward=train.ward.fillna("west").where(train.g != "c", "x-ray"))
    with pytest.warns(UserWarning, match="x-ray"):
        model = lb.fit("y ~ g + ward", rows)
    new = pd.DataFrame({"g": [*"acac"], "ward": ["west", "x-ray", "x-ray", "west"]})
    scored = run(model, new)
    assert scored == list(one_by_one(model, new))
    assert [p is None for p in scored] == [False, False, True, True]


def test_other_dialects_are_translated(train, new):
    model = lb.fit("y ~ log(fill(gappy)) + cr(x, df=2) + fill(ward) + flag", train)
    with duckdb.connect(config={"threads": 1}) as connection:
        database = Database("duckdb", connection)
        database.load(new, text="TEXT")
        for dialect in ["bigquery", "snowflake", "spark"]:  # there and back again
            back = sqlglot.transpile(model.to_sql(dialect=dialect), dialect, "duckdb")
            assert database.select(back[0]) == pytest.approx(
                model.predict(new).tolist()
            )
    assert "[gappy]" in model.to_sql(dialect="SQL Server")
    with pytest.raises(lb.LogitbookError, match="'postgres'"):
        model.to_sql(dialect="postgress")


@pytest.mark.parametrize(
    "terms, column, value",
    [
        ("g", "g", None),
        ("g", "g", "d"),
        ("g", "g", "A"),
        ("g:x", "g", "d"),
        ("C(code)", "code", 3),
        ("C(code)", "code", 1.2),
        ("C(code)", "code", np.nan),
        ("C(flag)", "flag", None),
        ("x", "x", np.nan),
        ("x", "x", np.inf),
        ("x", "x", -99),
        ("fill(x)", "x", 999),
        ("pmin(x, 8)", "x", 9999),
        ("cut(x, [3])", "x", -9),
        ("I(x > 3)", "x", np.nan),
        ("I(x > 3 | z > 0)", "x", np.nan),
        ("pmax(x, 3)", "x", np.nan),
        ("I(g == 'a')", "g", None),
        ("I(g != 'a')", "g", "A "),
        ("cr(x, df=3)", "x", np.nan),
        ("z + offset(x / 9)", "x", np.nan),
        ("log(x)", "x", 0),
        ("sqrt(x)", "x", -1),
        ("I(log(x) > 1)", "x", -1),
        ("I(x**0.5 > 2)", "x", -1),
        ("I(1 / x)", "x", 0),
        ("I(exp(x) / 1000)", "x", 1000),
        ("I(x**z)", "x", -1),
        ("lump(g)", "g", None),
        ("cut(x, [0, 3])", "x", -1),
        ("cut(x, [3])", "x", np.nan),
    ],
)
def test_a_row_that_cannot_be_scored_is_null(train, run, terms, column, value):
    model, data = lb.fit(f"y ~ {terms}", train), train[["x", "z", "g", "code", "flag"]]
    good = data.head(1)
    rows = data.head(2).assign(**{column: [good[column].item(), value]})
    expected = [pytest.approx(model.predict(good).item()), None]
    assert run(model, rows) == expected
    assert run(model, rows, extrapolate=True) == expected


@pytest.mark.parametrize("terms", ["x", "C(code)", "g", "I(g == 'a')"])
def test_sqlite_takes_no_absent_column_for_zero(train, terms):
    model = lb.fit(f"y ~ {terms}", train)
    with START["sqlite"]() as connection:
        database = Database("sqlite", connection)
        database.load(train[["z"]].head(1))
        assert database.select(model.to_sql()) == [None]
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.select(model.to_sql(dialect="sqlite"))


def test_no_word_is_taken_for_a_number(train, run):
    rows = pd.DataFrame({"x": ["", "NaN", "NA", "2,5", "1e999", "2.5"]})
    model = lb.fit("y ~ x", train)
    assert run(model, rows) == [None] * 5 + [
        *one_by_one(model, pd.DataFrame({"x": [2.5]}))
    ]
    model = lb.fit("y ~ fill(x)", train)
    gap, value = one_by_one(model, pd.DataFrame({"x": [np.nan, 2.5]}))
    assert run(model, rows) == [gap, gap, None, None, None, value]


@pytest.mark.parametrize("dtype", [float, str])
def test_codes_match_whatever_type_holds_them(train, new, run, dtype):
    model = lb.fit("y ~ C(code)", train)
    found = run(model, new[["code"]].astype(dtype))
    assert found == pytest.approx(model.predict(new).tolist())


def test_hundreds_of_levels(run):
    data = pd.DataFrame({"g": [f"g{i}" for i in range(120)] * 3})
    data["y"] = [0] * 120 + [1] * 120 + [0, 1] * 60
    assert run(lb.fit("y ~ g", data), data.head(120)) == pytest.approx(
        [1 / 3, 2 / 3] * 60
    )


def test_names_that_differ_only_in_case_are_refused(train):
    with pytest.raises(lb.ModelError, match="ignores case"):
        lb.fit("y ~ x + X", train.assign(X=train.z)).to_sql()
