"""Reused answers under load: many HTTP clients on loopback.

python -m benchmarks.load [--clients 50] [--seconds 60] [--examples 1000]

The server is the real command in its own process, with its audit log on. The clients hold a
member's token, vary the question's values, and check every answer. Needs Linux, for the memory.
"""

import argparse
import asyncio
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import sqlrecall
from sqlrecall.types import Example

WORK = Path(__file__).parent / ".work"
COUNTRIES = ["Brazil", "Canada", "France", "Germany", "India", "Japan", "Kenya", "Norway"]
CUSTOMERS = 2000
QUESTION = "How many customers in {} are older than {}?"
SQL = "SELECT COUNT(*) FROM customer WHERE country = '{}' AND age > {}"
MEMORY_SAMPLES = 6


def build(folder: Path, examples: int) -> tuple[list[str], list[tuple[str, int]]]:
    """The flags that name a new database and library, and questions with their right counts."""
    chance = random.Random(0)
    people = [(chance.choice(COUNTRIES), chance.randrange(18, 90)) for _ in range(CUSTOMERS)]
    db, library = folder / "load.db", folder / "load.sqlrecall"
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("CREATE TABLE customer (id INTEGER PRIMARY KEY, country TEXT, age INT)")
        connection.executemany("INSERT INTO customer (country, age) VALUES (?, ?)", people)
    others = [
        Example(f"Run age report r{n}x", f"SELECT age FROM customer WHERE id = {n}")
        for n in range(examples - 1)
    ]
    with sqlrecall.connect(db, library=library, model="none") as assistant:
        assistant.examples.add_many(others)
        assistant.examples.add(QUESTION.format("Brazil", 40), SQL.format("Brazil", 40))
    cases = [
        (QUESTION.format(country, age), sum(c == country and a > age for c, a in people))
        for country in COUNTRIES
        for age in range(20, 85)
    ]
    return ["--db", str(db), "--library", str(library), "--model", "none"], cases


def is_right(answer: dict, count: int) -> bool:
    return answer.get("origin") == "reused" and answer["rows"] == [[count]]


async def client(url: httpx.URL, token: str, cases: list, seed: int, until: float, tally: Counter):
    """One kept-alive connection, by hand: httpx would take more of the CPU than the server does."""
    chance, times = random.Random(seed), []
    reader, writer = await asyncio.open_connection(url.host, url.port)
    while (started := time.perf_counter()) < until:
        question, count = chance.choice(cases)
        body = json.dumps({"question": question})
        writer.write(
            f"POST /api/ask HTTP/1.1\r\nHost: {url.host}\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        times.append(time.perf_counter() - started)
        right = head.split()[1] == b"200" and is_right(json.loads(reply), count)
        tally["right" if right else "errors"] += 1
    writer.close()
    return times


def metric(url: httpx.URL, token: str, name: str) -> float:
    response = httpx.get(
        url.join("metrics"), headers={"Authorization": f"Bearer {token}"}, timeout=60
    )
    lines = response.text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


def latency(times: list[float]) -> str:
    cuts = statistics.quantiles(times, n=100)
    return f"median {cuts[49] * 1000:.1f} ms, 99th percentile {cuts[98] * 1000:.1f} ms"


async def load(url: httpx.URL, token: str, cases: list, clients: int, seconds: float) -> int:
    tally: Counter = Counter()
    await client(url, token, cases, 0, time.perf_counter() + 1, Counter())
    print(
        "HTTP, 1 client:",
        latency(await client(url, token, cases, 1, time.perf_counter() + 2, Counter())),
    )

    cpu = metric(url, token, "process_cpu_seconds_total")
    started = time.perf_counter()
    running = asyncio.gather(
        *(client(url, token, cases, seed, started + seconds, tally) for seed in range(clients))
    )
    memory = []
    for sample in range(1, MEMORY_SAMPLES + 1):
        await asyncio.sleep(started + seconds * sample / MEMORY_SAMPLES - time.perf_counter())
        memory.append(await asyncio.to_thread(metric, url, token, "process_resident_memory_bytes"))
    times = [each for some in await running for each in some]
    rate = tally["right"] / (time.perf_counter() - started)
    cpu = metric(url, token, "process_cpu_seconds_total") - cpu
    print(f"HTTP, {clients} clients: {rate:.0f} right answers a second, {tally['errors']} errors")
    print(f"  {latency(times)}; {cpu / len(times) * 1000:.2f} ms of server CPU an answer")
    print("  resident memory, MB:", ", ".join(f"{size / 1e6:.0f}" for size in memory))
    return tally["errors"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--examples", type=int, default=1000)
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WORK) as folder:
        os.environ["SQLRECALL_CACHE_DIR"] = folder
        flags, cases = build(Path(folder), options.examples)
        command = [sys.executable, "-m", "sqlrecall"]
        token = subprocess.check_output([*command, "tokens", "add", "load", *flags], text=True)
        serve = [*command, "serve", "--port", "0", *flags]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = httpx.URL(server.stdout.readline().partition("#")[0].strip())
                errors = asyncio.run(
                    load(url, token.strip(), cases, options.clients, options.seconds)
                )
            finally:
                server.terminate()
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
