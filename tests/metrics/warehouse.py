"""A seeded warehouse with every trap for a join, and its answers worked out in plain Python."""

import random
from collections import defaultdict
from datetime import date, datetime, timedelta

from tests.engines import inserts

_random = random.Random(14)
_pick = _random.choice
REPS = [(n, f"Rep {n % 4}", _pick(["East", "West", None])) for n in range(1, 7)]
CLIENTS = [
    (
        n,
        f"Client {n % 17}",
        _pick(["E", "S", "M", None]),
        _pick([*range(1, 7), None, 99]),
        n % 7 == 0,
    )
    for n in range(1, 25)
]
ORDERS = [
    (
        n,
        _pick([*range(1, 25), None, 404]),
        _pick([10, 20, 30, 30, 90, 55]),
        _pick(["web", "shop", "50%_off", None]),
        _random.randrange(1, 99_999),
        str(datetime(2024, 1, 1) + timedelta(seconds=_random.randrange(60_000_000))),
        _pick([None] * 9 + ["2025-12-01"]),
    )
    for n in range(1, 301)
]
LINES = [(o[0], n, _random.randrange(1, 9)) for o in ORDERS for n in range(_random.randrange(4))]
REFUNDS = [
    (_random.randrange(1, 301), _random.randrange(1, 5000), int(f"{day:%Y%m%d}"))
    for day in (date(2024, 1, 1) + timedelta(_random.randrange(690)) for _ in range(60))
]
SCRIPT = f"""
CREATE TABLE reps (id integer, name varchar(20), team varchar(20));
CREATE TABLE clients (
    id integer PRIMARY KEY, name varchar(20), tier varchar(2), rep_id integer, is_test boolean
);
CREATE TABLE orders (
    id integer PRIMARY KEY, client_id integer, status integer, channel varchar(20), cents integer,
    placed_at varchar(20), deleted_on date
);
CREATE TABLE items (order_id integer, n integer, qty integer, PRIMARY KEY (order_id, n));
CREATE TABLE refunds (order_id integer, cents integer, paid_dt integer);
{inserts("reps", REPS)} {inserts("clients", CLIENTS)} {inserts("orders", ORDERS)}
{inserts("items", LINES)} {inserts("refunds", REFUNDS)}
"""
SOLD = "FROM orders WHERE status IN (20, 30)"
PLACED = "orders.placed_at"
NOTES = [
    ("join", "orders.client_id", "clients.id", ""),
    ("join", "clients.rep_id", "reps.id", ""),
    ("join", "items.order_id", "orders.id", ""),
    ("join", "refunds.order_id", "orders.id", ""),
    ("filter", "clients", "NOT is_test", ""),
    ("filter", "orders", "deleted_on IS NULL", ""),
    ("labels", "orders.status", "10 = open, 待处理; 20 = sent; 30 = done, 已送达; 90 = void", ""),
    ("labels", "clients.tier", "E = large; M = small; S = small", ""),
    ("metric", "revenue, 收入", f"SELECT SUM(cents) / 100 {SOLD}", PLACED),
    ("metric", "order size", f"SELECT SUM(cents) / COUNT(*) {SOLD}", PLACED),
    ("metric", "buyers", "SELECT COUNT(DISTINCT client_id) FROM orders", PLACED),
    ("metric", "units", "SELECT SUM(qty) FROM items i, orders o WHERE o.id = i.order_id", PLACED),
    (
        "metric",
        "refund share",
        "SELECT 100 * (SELECT SUM(r.cents) FROM refunds r JOIN orders o ON o.id = r.order_id)"
        " / (SELECT SUM(cents) FROM orders)",
        f"refunds.paid_dt, {PLACED}",
    ),
]


def _order_row(order):
    """An order with what its keys reach, under (table, column)."""
    id, client_id, status, channel, cents, placed_at, _ = order
    client = next((c for c in CLIENTS if c[0] == client_id), (None,) * 5)
    rep = next((r for r in REPS if r[0] == client[3]), (None,) * 3)
    return {
        ("orders", "id"): id,
        ("orders", "client_id"): client_id,
        ("orders", "status"): status,
        ("orders", "channel"): channel,
        ("orders", "cents"): cents,
        **{("clients", n): v for n, v in zip(("id", "name", "tier"), client, strict=False)},
        **{("reps", n): v for n, v in zip(("id", "name", "team"), rep, strict=True)},
        "is_test": client[4],
        "day": date.fromisoformat(placed_at[:10]),
        "amount": cents,
    }


_ORDERS = {order[0]: _order_row(order) for order in ORDERS if order[6] is None}
_ALL = list(_ORDERS.values())
_SOLD = [row for row in _ALL if row["orders", "status"] in (20, 30)]
_LINES = [_ORDERS[id] | {"amount": qty} for id, _, qty in LINES if id in _ORDERS]
_REFUNDS = [
    _ORDERS[id] | {"amount": cents, "day": date.fromisoformat(str(day))}
    for id, cents, day in REFUNDS
    if id in _ORDERS
]


def _sum(rows):
    return sum(row["amount"] for row in rows)


# Each metric's sets of rows, and its value given some of each.
METRICS = {
    "revenue": ([_SOLD], lambda rows: _sum(rows) / 100),
    "order size": ([_SOLD], lambda rows: _sum(rows) / len(rows) if rows else None),
    "buyers": ([_ALL], lambda rows: len({row["orders", "client_id"] for row in rows} - {None})),
    "units": ([_LINES], _sum),
    "refund share": (
        [_REFUNDS, _ALL],
        lambda back, sold: 100 * _sum(back) / _sum(sold) if sold else None,
    ),
    "count": ([_ALL], len),
    "avg": ([_ALL], lambda rows: _sum(rows) / len(rows) if rows else None),
}


def values_by_group(name, keeps, group_of):
    """A metric's value for any group, and the groups in which it has rows."""
    sets, value = METRICS[name]
    grouped = defaultdict(lambda: [[] for _ in sets])
    for at, rows in enumerate(sets):
        for row in filter(keeps, rows):
            grouped[group_of(row)][at].append(row)
    return (lambda group: value(*grouped[group])), set(grouped)
