from pathlib import Path

import pytest
import sqlglot
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from sqlrecall.question.skeletons import sql_skeleton, sql_template

CASES = yaml.safe_load(Path(__file__).with_name("skeletons.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["sql"])
def test_skeletons(case):
    tree = sqlglot.parse_one(case["sql"], read=case.get("dialect", "sqlite"))
    before = tree.copy()
    assert (sql_skeleton(tree), sql_template(tree)) == (case["skeleton"], case["template"])
    assert tree == before
    assert sql_skeleton(sqlglot.parse_one(case["skeleton"])) == case["skeleton"]


@given(*[st.text(min_size=1)] * 3)
def test_no_name_or_value_reaches_a_skeleton(table, column, value):
    named = exp.column(column, quoted=True)
    query = exp.select(named).from_(exp.table_(table, quoted=True)).where(named.eq(value))
    assert sql_skeleton(query) == "SELECT _ FROM _ WHERE _ = _"
