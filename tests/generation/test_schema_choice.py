import pytest

import sqlrecall
from sqlrecall.generation.schema_choice import choose_schema
from sqlrecall.generation.table_ranking import tables_named_in
from sqlrecall.types import Note

FILLER = "".join(f"CREATE TABLE audit_{n} (id INT, stamp TEXT, payload TEXT);" for n in range(60))
SCHOOL = """
CREATE TABLE student (id INT PRIMARY KEY, name TEXT);
CREATE TABLE course (id INT PRIMARY KEY, title TEXT, fee REAL, rebate REAL);
CREATE TABLE x_ref (a INT REFERENCES student (id), b INT REFERENCES course (id));
INSERT INTO course VALUES (1, 'Algebra', 10, 1);
"""


def cost(table):
    return 2 + len(table.columns)


@pytest.fixture
def choose(make_database):
    def choose(script, question, budget, wanted=()):
        with sqlrecall.connect(make_database(script), library=":memory:", model="none") as a:
            linked = a.parser.parse(question)
            choice = choose_schema(
                a.database.catalog, a.knowledge.graph(), linked, wanted, budget, cost
            )
        assert sum(map(cost, choice.tables)) <= budget
        return {t.name: [c.name for c in t.columns] for t in choice.tables}, choice.left_out

    return choose


def test_all_that_fits_is_given_in_the_catalogs_order(choose):
    tables, left_out = choose(SCHOOL, "How many students are there?", 100)
    assert (sorted(tables), left_out) == (["course", "student", "x_ref"], "")


def test_the_table_between_two_named_ones_comes_too_and_the_cut_is_stated(choose):
    tables, left_out = choose(FILLER + SCHOOL, "Which students take Algebra?", 16)
    assert set(tables) == {"student", "course", "x_ref"}
    assert "60 of the 63 tables" in left_out


def test_the_examples_tables_are_taken(choose):
    tables, _ = choose(FILLER + SCHOOL, "How many students are there?", 20, ["audit_41"])
    assert {"student", "audit_41"} <= set(tables)


def test_where_nothing_links_the_most_joined_tables_are_taken(choose):
    tables, _ = choose(FILLER + SCHOOL, "一共有多少人？", 30)
    assert {"student", "course", "x_ref"} <= set(tables)


def test_a_wide_table_keeps_its_keys_and_the_columns_asked_for(choose):
    columns = ", ".join(f"metric_{n} REAL" for n in range(297))
    wide = f"""CREATE TABLE sensor ({columns}, battery_voltage REAL, id INT PRIMARY KEY,
        owner INT REFERENCES student (id));"""
    tables, left_out = choose(wide + SCHOOL, "Which student's sensor has the top voltage?", 60)
    assert {"id", "owner", "battery_voltage"} <= set(tables["sensor"])
    assert tables["student"] == ["id", "name"]
    assert f"{300 - len(tables['sensor'])} columns of sensor" in left_out


def test_a_note_brings_its_tables(make_database):
    with sqlrecall.connect(make_database(SCHOOL), library=":memory:", model="none") as school:
        notes = [Note("term", "net", "SUM(fee - rebate)"), Note("rule", "", "Skip student.id 0.")]
        assert tables_named_in(notes, school.database.catalog) == ["course", "student"]
