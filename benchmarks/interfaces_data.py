"""A seeded fruit growers' cooperative, with examples and notes. Nothing was tuned on it."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path

import sqlrecall

# At scale 1. Each grows with the scale.
TABLES, GROWERS, HARVESTS, EXAMPLES, NOTES, RESULT_ROWS = 30, 5000, 100_000, 1000, 50, 1000

REGIONS = ["Algarve", "Brittany", "Calabria", "Dalmatia", "Epirus", "Flanders", "Galicia", "Hesse"]
CITIES = ["烟台", "洛川", "赣州", "库尔勒", "砀山", "宜昌", "南丰", "静宁"]
FRUITS = "apple pear plum cherry quince peach apricot fig lemon lime mango melon olive grape walnut"
RECORDS = (
    "crate pallet nursery inspection permit subsidy tractor greenhouse voucher auction "
    "shipment warranty pesticide trellis beehive cellar kiosk lease patent recipe"
)
WORDINGS = [
    ("How many {t}s have the label {v}?", "SELECT COUNT(*) FROM {n} WHERE label = '{v}'"),
    ("List {t} labels with a fee above {x}", "SELECT label FROM {n} WHERE fee > {x}"),
    ("Average {t} fee where the label is {v}", "SELECT AVG(fee) FROM {n} WHERE label = '{v}'"),
    ("Show the {x} {t}s with the highest fee", "SELECT * FROM {n} ORDER BY fee DESC LIMIT {x}"),
    (
        "Which {t} labels occur more than {x} times?",
        "SELECT label FROM {n} GROUP BY label HAVING COUNT(*) > {x}",
    ),
    (
        "Names of growers who have a {t} with a fee under {x}",
        "SELECT g.name FROM grower g JOIN {n} r ON r.grower_id = g.id WHERE r.fee < {x}",
    ),
]
OPENINGS = ["", "Please: ", "For the board: ", "Quick check: ", "From the ledger: ", "Audit: "]
ASKED = [
    ("How many growers are in Algarve?", "SELECT COUNT(*) FROM grower WHERE region = 'Algarve'"),
    ("烟台有多少个仓库？", "SELECT COUNT(*) FROM 仓库 WHERE 城市 = '烟台'"),
]


@dataclass(frozen=True)
class Cooperative:
    db: Path
    library: Path
    to_import: Path  # a tenth as many examples as the library has, all of them new
    rows: int  # of the large result


def build(folder: Path, scale: int) -> Cooperative:
    chance = random.Random(scale)
    tables = [f"{f}_{r}" for f, r in product(FRUITS.split(), RECORDS.split())][: TABLES * scale]
    made = Cooperative(
        folder / "coop.db", folder / "coop.sqlrecall", folder / "new.jsonl", RESULT_ROWS * scale
    )
    with closing(sqlite3.connect(made.db)) as connection, connection:
        labels = _fill(connection, tables, scale, chance)
    pairs = [_example(*choice, labels, chance) for choice in product(OPENINGS, WORDINGS, tables)]
    known = EXAMPLES * scale
    with sqlrecall.connect(made.db, library=made.library, model="none") as coop:
        coop.notes.add(
            "metric", "tonnage", "SELECT SUM(kilos) / 1000 FROM harvest", time="harvest.picked_on"
        )
        assert not coop.examples.add_many([*pairs[:known], *ASKED]).rejected
        for number, table in enumerate(islice(cycle(tables), NOTES * scale)):
            coop.notes.add("documentation", f"Clause {number}", f"A {table} fee excludes duty.")
    new = ({"question": f"Again: {q}", "sql": sql} for q, sql in pairs[: known // 10])
    made.to_import.write_text("".join(json.dumps(line) + "\n" for line in new))
    return made


def _word(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))


def _fill(connection, tables: list[str], scale: int, chance: random.Random) -> dict[str, list[str]]:
    def create(name: str, columns: str, rows: list[tuple]) -> None:
        connection.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {columns})")
        marks = ", ?" * len(rows[0])
        connection.executemany(f"INSERT INTO {name} VALUES (NULL{marks})", rows)

    def day() -> str:
        return f"{chance.randint(2019, 2026)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"

    def grower() -> int:
        return chance.randint(1, GROWERS * scale)

    names = (f"{_word(chance)} {_word(chance)}".title() for _ in range(GROWERS * scale))
    create("grower", "name TEXT, region TEXT", [(name, chance.choice(REGIONS)) for name in names])
    create(
        "harvest",
        "grower_id INT REFERENCES grower, variety TEXT, kilos REAL, picked_on DATE",
        [
            (grower(), chance.choice(FRUITS.split()), chance.randint(1, 9999) / 10, day())
            for _ in range(HARVESTS * scale)
        ],
    )
    create("仓库", "城市 TEXT, 容量 INT", [(chance.choice(CITIES), n) for n in range(100 * scale)])
    labels = {table: [_word(chance).title() for _ in range(100)] for table in tables}
    for number, table in enumerate(tables):
        # Half of the keys are left for propose-joins to find.
        key = "grower_id INT" + " REFERENCES grower" * (number % 2)
        rows = [(grower(), label, chance.randint(1, 500), day()) for label in labels[table] * 3]
        create(table, f"{key}, label TEXT, fee INT, issued_on DATE", rows)
    return labels


def _example(opening, wording, table, labels, chance) -> tuple[str, str]:
    blanks = {"v": chance.choice(labels[table]), "x": chance.randint(2, 400)}
    question, sql = (text.format(t=table.replace("_", " "), n=table, **blanks) for text in wording)
    return opening + question, sql
