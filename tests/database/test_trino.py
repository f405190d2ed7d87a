import threading
import time
from decimal import Decimal

import pytest

import sqlrecall
from sqlrecall.database.deadline import Deadline
from sqlrecall.database.engines.base import Job
from sqlrecall.errors import CancelledError, QueryError, QueryTimeoutError, RefusedError
from tests.servers import server_url

ENDLESS = "SELECT sum(a.quantity * b.tax * c.discount) FROM lineitem a, lineitem b, lineitem c"


@pytest.fixture
def url():
    return server_url("trino")


def test_a_question_is_answered(url):
    with sqlrecall.connect(url, model="none", library=":memory:") as tpch:
        sql = "SELECT count(*) FROM customer WHERE mktsegment = 'BUILDING'"
        tpch.examples.add("How many customers are in the BUILDING segment?", sql)
        answer = tpch.ask("How many customers are in the MACHINERY segment?")
    assert (answer.origin, answer.rows) == ("reused", [(288,)])


def test_the_catalog_is_kept_between_processes(connect, url, monkeypatch):
    assert connect(url).catalog.table("nation").column("name").kind == "text"
    monkeypatch.setattr("sqlrecall.database.engines.trino.TrinoEngine._read_catalog", None)
    assert connect(url).run("SELECT count(*) FROM tpch.tiny.nation").rows == [(25,)]


def test_both_layers_of_the_guard(connect, url):
    database = connect(url, exclude="customer.phone")
    assert "phone" not in database.run("SELECT * FROM customer LIMIT 1").columns
    for sql in (
        "SELECT phone FROM customer",
        "SELECT phone FROM sf1.customer",
        "SELECT * FROM system.runtime.queries",
        "SELECT * FROM TABLE(system.sequence(1, 2))",
        "WITH FUNCTION f() RETURNS int RETURN 1 SELECT f()",
        "CALL system.runtime.kill_query('x', 'y')",
    ):
        with pytest.raises(QueryError):
            database.run(sql)
    job = Job("CREATE TABLE made AS SELECT 1 AS a", Deadline(60), 9, 1)
    with pytest.raises(QueryError), database._engine.execute(job) as (_, rows):
        list(rows)


def test_limits_end_the_query_on_the_server(connect, url):
    database, cancel = connect(url, timeout=120), threading.Event()
    assert database.run("SELECT a.orderkey FROM lineitem a, lineitem b", max_rows=5).truncated
    with pytest.raises(QueryTimeoutError):
        database.run(ENDLESS, timeout=2)
    threading.Timer(2, cancel.set).start()
    with pytest.raises(CancelledError):
        database.run(ENDLESS, cancel=cancel)
    time.sleep(1)
    running = "SELECT query FROM system.runtime.queries WHERE state = 'RUNNING'"
    assert database._engine._fetch(running, Deadline(60)) == [(running,)]
    with pytest.raises(RefusedError, match="max_cost"):
        connect(url, max_cost=100_000).run(ENDLESS)


def test_values_come_out_exact(connect, url):
    sql = (
        "SELECT DECIMAL '12345678901234567890.12', TIMESTAMP '2024-01-02 03:04:05.123456789', "
        "INTERVAL '14' MONTH, ARRAY[9007199254740993], x'00ff', CAST(1 AS decimal(9, 2))"
    )
    assert connect(url).run(sql).rows == [
        (
            Decimal("12345678901234567890.12"),
            "2024-01-02 03:04:05.123456789",
            "1-2",
            [2**53 + 1],
            b"\x00\xff",
            Decimal("1.00"),
        )
    ]
