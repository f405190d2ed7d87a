import pytest

import sqlrecall

CLINIC = """
CREATE TABLE patient (id INTEGER PRIMARY KEY, city TEXT, is_demo INTEGER);
CREATE TABLE doctor (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE visit (
    id INTEGER PRIMARY KEY, patient_id INTEGER, doctor_id INTEGER, state TEXT, fee INTEGER,
    minutes INTEGER, seen_on DATE, booked_on DATE, voided INTEGER
);
INSERT INTO visit VALUES (1, 1, 1, 'done', 50, 10, '2025-03-01', '2025-02-01', 0);
"""
VISITS = "FROM visit v WHERE v.voided = 0"
DONE = f"{VISITS} AND v.state = 'done'"
EXAMPLES = {
    "Billings in 2025": f"SELECT SUM(v.fee) {DONE} AND v.seen_on >= '2025-01-01'",
    "Billings by doctor": "SELECT d.name, SUM(fee) AS total FROM doctor d JOIN visit "
    "ON doctor_id = d.id WHERE 'done' = state AND voided = 0 GROUP BY 1",
    "Billings of cancelled visits": f"SELECT SUM(v.fee) {VISITS} AND v.state = 'cancelled'",
    "每月的诊费": f"SELECT strftime('%Y-%m', v.seen_on), SUM(v.fee) {DONE} GROUP BY 1",
    "超过100的诊费": f"SELECT SUM(v.fee) {DONE} AND v.fee > 100",
    "How many visits were there?": f"SELECT COUNT(*) AS visits {VISITS}",
    "How many visits were missed?": f"SELECT COUNT(*) AS no_shows {VISITS} AND v.state = 'ns'",
    "How many voided visits?": "SELECT COUNT(*) FROM visit WHERE voided = 1",
    "Visit length last year": f"SELECT AVG(v.minutes) AS yearly_length {VISITS} "
    "AND v.seen_on >= date('now', '-1 year')",
    "Patients in Lima": "SELECT id FROM patient WHERE city = 'Lima'",
    "Count the patients in Lima": "SELECT COUNT(*) FROM patient WHERE city = 'Lima'",
    "Newest Lima patient": "SELECT MAX(id) FROM patient WHERE city = 'Lima'",
}


@pytest.fixture
def clinic(make_database):
    with sqlrecall.connect(make_database(CLINIC, "clinic"), model="none") as opened:
        for question, sql in EXAMPLES.items():
            opened.examples.add(question, sql)
        yield opened


def proposals(clinic):
    return {n.subject: (n.text, n.time) for n in clinic.notes.propose_definitions()}


def test_what_examples_share_unasked_is_proposed(clinic):
    fees = "SELECT SUM(v.fee) FROM visit AS v WHERE v.voided = 0 AND v.state = 'done'"
    assert proposals(clinic) == {
        "visit": ("voided = 0", ""),
        "billings, 诊费": (fees, "visit.seen_on"),
        "length": ("SELECT AVG(v.minutes) FROM visit AS v WHERE v.voided = 0", "visit.seen_on"),
    }
    assert clinic.knowledge.definitions().metrics == ()


def test_nothing_confirmed_or_removed_is_proposed_again(clinic):
    first = clinic.notes.propose_definitions()
    assert clinic.notes.propose_definitions() == first == clinic.notes.list()
    clinic.notes.remove(first[-1].id)
    for note in first[:-1]:
        clinic.notes.confirm(note.id)
    assert proposals(clinic) == {}
    assert clinic.knowledge.definitions().metric("诊费").time == ("visit", "seen_on")


def test_a_proposed_filter_keeps_the_one_that_it_would_replace(clinic):
    clinic.notes.add("filter", "visit", "fee > 0 OR minutes > 0")
    assert proposals(clinic)["visit"][0] == "(fee > 0 OR minutes > 0) AND voided = 0"


def test_examples_that_disagree_give_no_metric(clinic):
    clinic.examples.add("All billings", f"SELECT SUM(v.fee) {VISITS}")
    assert set(proposals(clinic)) == {"visit", "length"}
