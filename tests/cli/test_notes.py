import json

import pytest
from typer.testing import CliRunner

from sqlrecall.cli import app

SCRIPT = """
CREATE TABLE customer (id INT PRIMARY KEY, name TEXT);
CREATE TABLE sale (id INT PRIMARY KEY, customer_id INT, total REAL, refund REAL);
"""


@pytest.fixture
def run(make_database):
    database = make_database(SCRIPT)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [*arguments, "--db", str(database), "--model", "none"])
        assert result.exit_code == status, result.output
        return result

    return run


def notes(run):
    listed = json.loads(run("notes", "list", "--format", "json").stdout)
    return [(note["subject"], note["text"], note["source"]) for note in listed]


def test_from_a_bare_database_to_examples_with_joins(run):
    assert "propose-joins" in run("examples", "generate", "--count", "4").stderr
    assert "sale.customer_id" in run("notes", "propose-joins").stdout
    assert notes(run) == [("sale.customer_id", "customer.id", "proposed")]
    assert run("notes", "confirm", "--all").stdout == "Confirmed 1 note.\n"
    run("examples", "generate")
    assert "JOIN customer ON" in run("examples", "export").stdout


def test_add_change_and_remove(run):
    run("notes", "add", "term", "revenue", "SUM(total)")
    run("examples", "add", "What is the revenue?", "SELECT SUM(total) FROM sale")
    changed = run("notes", "add", "term", "revenue", "SUM(total - refund)")
    assert "Flagged 1 example" in changed.stderr
    assert "It replaces: SUM(total)\n" in changed.stderr
    run("notes", "add", "rule", "Skip [bold]tests[/bold].")
    assert "no note 9" in run("notes", "remove", "1", "9", status=1).stderr
    assert "Skip [bold]tests[/bold]." in run("notes", "remove", "2").stdout
    assert notes(run) == [("revenue", "SUM(total - refund)", "confirmed")]
    assert "No table is named 'sael'" in run("notes", "add", "rule", "sael", "Skip 0.").stderr
    assert "subject and then a text" in run("notes", "add", "term", "profit", status=1).stderr
