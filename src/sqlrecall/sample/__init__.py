"""The demo's shop: a database made up from a fixed seed, with its examples and definitions."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlrecall.types import Example, Note

_CUSTOMERS, _ORDERS, _DAYS = 90, 900, 730
_PLACES = {
    "Brazil": ("Recife Curitiba", "Ana Bruno Luiza Rafael Marina", "Lima Reis Costa Alves"),
    "Canada": ("Toronto Halifax", "Chloe Owen Maya Liam Nora", "Roy Tremblay Singh Fraser"),
    "China": ("北京 上海 深圳 杭州", "王 李 张 陈 林", "芳 伟 静 磊 晓明 雨桐"),
    "France": ("Paris Lyon", "Camille Hugo Inès Louis Manon", "Martin Petit Durand Moreau"),
    "Germany": ("Berlin Hamburg", "Lena Jonas Mia Felix Greta", "Vogel Weber Braun Keller"),
}


def examples() -> list[Example]:
    return [Example(**json.loads(line)) for line in _read("examples.jsonl").splitlines()]


def definitions() -> list[Note]:
    return [Note(**json.loads(line)) for line in _read("notes.jsonl").splitlines()]


def write_shop(path: Path, today: date) -> None:
    """Write the database, whose orders run up to `today`, in place of any file at `path`."""
    with TemporaryDirectory(dir=path.parent) as folder:
        fresh = Path(folder, path.name)
        with closing(sqlite3.connect(fresh)) as shop:
            shop.executescript(_read("shop.sql"))
            with shop:
                dice = random.Random(7)
                _add_orders(shop, dice, today, _add_customers(shop, dice, today))
        fresh.replace(path)


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _day(today: date, age: int) -> str:
    return (today - timedelta(age)).isoformat()


def _add_customers(shop: sqlite3.Connection, dice: random.Random, today: date) -> list[int]:
    """Returns how many days ago each one joined, in the order of their ids."""
    people: dict[str, tuple[str, str]] = {}
    while len(people) < _CUSTOMERS:
        country = dice.choice(list(_PLACES))
        city, *name = (dice.choice(words.split()) for words in _PLACES[country])
        people[("" if country == "China" else " ").join(name)] = country, city
    ages = sorted((dice.randrange(20, _DAYS + 200) for _ in people), reverse=True)
    for id, (who, age) in enumerate(zip(people, ages, strict=True), 1):
        row = id, who, *people[who], _day(today, age)
        shop.execute("INSERT INTO customers VALUES (?,?,?,?,?)", row)
    return ages


def _add_orders(
    shop: sqlite3.Connection, dice: random.Random, today: date, ages: list[int]
) -> None:
    # The other products stay unsold, for questions about those.
    prices = dict(shop.execute("SELECT id, price FROM products WHERE id <= 18"))
    for id, age in enumerate(sorted(dice.choices(range(_DAYS), k=_ORDERS), reverse=True), 1):
        age = max(age, 1) if id < _ORDERS else 0  # so that one order is the most recent
        customer = dice.randint(1, sum(joined >= age for joined in ages))
        status = "pending" if age < 4 else "shipped" if age < 12 else "delivered"
        status = "cancelled" if dice.random() < 0.06 else status
        shop.execute(
            "INSERT INTO orders VALUES (?,?,?,?)", (id, customer, _day(today, age), status)
        )
        for product in dice.sample(list(prices), dice.randint(1, 3)):
            item = id, product, dice.randint(1, 4 if prices[product] < 30 else 2), prices[product]
            shop.execute("INSERT INTO order_items VALUES (?,?,?,?)", item)
