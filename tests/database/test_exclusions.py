import pytest

from sqlrecall.errors import QueryError, SettingsError

PRYING = [
    "SELECT ssn FROM person",
    "SELECT ssn_copy FROM person",
    "SELECT ssm FROM person",
    "SELECT p.ssn FROM PERSON p",
    "SELECT * FROM payroll",
    "SELECT * FROM payrol",
    "SELECT * FROM everyone",
    "SELECT * FROM stacked",
    "SELECT * FROM notes",
    "SELECT person FROM person",
    "SELECT to_json(p) FROM person p",
    "SELECT p.row_to_json FROM person p",
    "SELECT CAST(CAST(p AS text) AS integer) FROM person p",
    "SELECT c FROM person AS p(a, b, c)",
    "SELECT #3 FROM person",
    "SELECT COLUMNS('s') FROM person",
    "SELECT (SELECT ssn) FROM person",
    "WITH person AS (SELECT * FROM person) SELECT * FROM person",
    "WITH payroll AS (SELECT * FROM payroll) SELECT * FROM payroll",
    "WITH a AS (SELECT * FROM payroll), payroll AS (SELECT 1) SELECT * FROM a",
    "SELECT * FROM (WITH payroll AS (SELECT 1) SELECT 1 AS n) x, payroll",
    "SELECT * FROM (person JOIN t ON a = id)",
    "SELECT * FROM (person)",
    "SELECT * FROM (TABLE person) x",
    "SELECT * FROM 'person'",
]
GUESSES = [
    "SELECT name FROM person WHERE ssn LIKE '%1'",
    "SELECT name FROM person ORDER BY ssn",
    "SELECT name FROM person JOIN (SELECT 'x' AS ssn) g USING (ssn)",
    "SELECT count(*) FROM person NATURAL JOIN (SELECT 'classified-1' AS ssn) g",
    "SELECT (1, 'x') IN payroll",
    "SELECT (1, 'a', 'b', 'c', 'd') IN person",
    "SELECT count(*) FROM payroll",
]


@pytest.fixture(scope="module")
def database(staff):
    return staff.open(exclude="Person.SSN, payroll")


def test_the_catalog_and_values_hold_nothing_excluded(staff, database):
    assert {t.name: [c.name for c in t.columns] for t in database.catalog.tables} == {
        "t": ["a"],
        "person": ["id", "name", "city"],
        "cities": ["city", "people"],
    }
    assert database.catalog.keys == ()
    assert {("person", "ssn"), ("payroll", None), ("stacked", None)} <= set(database.hidden)
    assert "classified" in str(staff.open().values())
    assert database.values()["person", "city"] == ["Lima", "Oslo"]
    cached = "".join(path.read_text() for path in (staff.folder / "cache").rglob("*.json"))
    assert "Lima" in cached
    assert "classified" not in (cached + str(database.values())).lower()
    assert database.holds("person", "ssn", "classified-1") is None


def test_no_query_shows_excluded_data(database):
    for sql in PRYING:
        try:
            told = str(database.run(sql))
        except QueryError as error:
            told = str(error)
        assert "classified" not in told.lower(), sql
        assert all(name in sql.lower() or name not in told for name in ("ssn", "payroll")), sql


def test_no_query_tests_a_guess_at_excluded_data(database):
    for sql in GUESSES:
        with pytest.raises(QueryError):
            database.run(sql)


def test_the_rest_of_a_table_is_read_as_usual(database):
    result = database.run("SELECT * FROM person WHERE id = 1")
    assert (result.columns, result.rows) == (["id", "name", "city"], [(1, "Ana", "Lima")])
    owner = database.catalog.default_schema
    sql = f"SELECT {owner}.person.name FROM {owner}.person JOIN t ON t.a = person.id WHERE a = 2"
    assert database.run(sql).rows == [("Bo",)]
    assert database.run("WITH payroll AS (SELECT 5 AS n) SELECT n FROM payroll").rows == [(5,)]


@pytest.mark.parametrize("staff", ["postgres"], indirect=True)
@pytest.mark.parametrize("term", ["p.id", "1"])
def test_postgres_still_groups_by_a_key_alone(staff, term):
    sql = f"SELECT p.id, name, count(*) FROM person p, t GROUP BY {term} ORDER BY p.city, 1 LIMIT 1"
    assert staff.open(exclude="person.ssn").run(sql).rows == [(1, "Ana", 3)]


def test_sqlite_does_not_give_an_excluded_key_as_the_rowid(connect, store):
    database = connect(store, exclude="customer.id")
    assert database.catalog.table("customer").primary_key == ()
    for name in ("rowid", "c.OID", '"_rowid_"'):
        with pytest.raises(QueryError, match="no such column"):
            database.run(f"SELECT {name} FROM customer c")


@pytest.mark.parametrize(
    ("pattern", "hidden"),
    [
        ("*.email", [("customer", "email")]),
        ("main.customer.c*", [("customer", "city"), ("customer", "country")]),
        ("*.*.email", [("customer", "email")]),
        ('"Customer"."EMAIL"', [("customer", "email")]),
        ("p*", [("product", None), ("purchase", None)]),
        ("main.product", [("product", None)]),
    ],
)
def test_patterns(connect, store, pattern, hidden):
    assert list(connect(store, exclude=pattern).hidden) == hidden


@pytest.mark.parametrize("pattern", ["email", "customer.emial", "customers", "other.customer"])
def test_an_exclusion_that_matches_nothing_is_an_error(connect, store, pattern):
    with pytest.raises(SettingsError, match="matches no table or column"):
        connect(store, exclude=pattern)


@pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)
def test_renaming_an_excluded_table_does_not_uncover_it(site):
    database = site.open(exclude="payroll")
    site.change("ALTER TABLE payroll RENAME TO wages")
    for _ in range(2):
        with pytest.raises(SettingsError):
            database.run("SELECT * FROM wages")
