"""A query that is parsed and written again gives the rows that it gave before."""

from pathlib import Path

import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st

from sqlrecall.errors import QueryError, RefusedError
from sqlrecall.sql.dialects import render, translate

CASES = yaml.safe_load((Path(__file__).parent / "fixtures" / "rewritten.yaml").read_text())
ROW = """(SELECT 7 AS i, 7.5 AS f, 'Hello 2' AS s, '{"a": 1}' AS z) AS v"""
FORMS = [
    *(f"{{}} {operator} {{}}" for operator in ["+", "-", "*", "/", "%"]),
    *(f"{name}({{}})" for name in ["ABS", "CEIL", "FLOOR", "LOG10", "ROUND", "SIGN"]),
    *(f"{name}({{}}, {{}})" for name in ["MOD", "COALESCE", "NULLIF"]),
    *(f"CAST({{}} AS {kind})" for kind in ("DECIMAL(10, 1)", "NUMERIC", "INTEGER", "FLOAT")),
    "({})",
    "-({})",
    "CASE WHEN {} NOT IN (2, 7) THEN {} END",
    "CASE WHEN {} NOT BETWEEN 1 AND 5 = TRUE THEN {} ELSE 3 END",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["i", "f", "2", "1000", "0.5"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


def rewritten(database, sql):
    return render(database.parse(sql), database.dialect)


def test_known_forms_keep_their_meaning(staff):
    database = staff.open()
    for expression in CASES[database.dialect]:
        sql = f"SELECT {expression} FROM {ROW}"
        again = rewritten(database, sql)
        assert repr(database.run(again).rows) == repr(database.run(sql).rows), again


def test_any_arithmetic_keeps_its_meaning(staff):
    database = staff.open()

    @given(EXPRESSIONS)
    def check(expression):
        sql = f"SELECT {expression} FROM {ROW}"
        try:
            rows = database.run(sql).rows
        except QueryError:
            assume(False)
        assert repr(database.run(rewritten(database, sql)).rows) == repr(rows)

    check()


@pytest.mark.parametrize(
    ("sql", "source", "target", "translated"),
    [
        ("SELECT MOD(f, 2), i % 2", "mysql", "sqlite", "SELECT MOD(f, 2), i % 2"),
        ("SELECT MOD(f, 2)", "sqlite", "tsql", "SELECT f % NULLIF(2, 0)"),
        ("SELECT CAST(i AS NUMERIC) / 2", "postgres", "sqlite", "SELECT CAST(i AS REAL) / 2"),
        ("SELECT s ~ 'a'", "postgres", "mysql", "SELECT s REGEXP 'a'"),
    ],
)
def test_translation_keeps_the_meaning(sql, source, target, translated):
    assert translate(sql, source, target) == translated


def test_comments_give_the_parser_no_orders(staff):
    database = staff.open(exclude="person.ssn")
    rows = database.run("SELECT * FROM person /* sqlglot.meta start=0, end=0 */ ORDER BY id").rows
    assert rows[0] == (1, "Ana", "Lima")
    if database.dialect != "sqlite":
        with pytest.raises(RefusedError, match="may not build"):
            database.check("SELECT REPEAT('x', 2000000) /* sqlglot.anonymous */")
