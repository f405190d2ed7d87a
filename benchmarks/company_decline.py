"""How many unanswerable questions are declined, and how many good ones are lost."""

import statistics
import time
from collections import defaultdict

from sqlrecall.generation.decline import Decliner

from benchmarks.company_data import DATA, connect, share
from sqlrecall.evaluation import read_cases
from sqlrecall.types import Example, Trace


def by_database(name, file):
    groups = defaultdict(list)
    for case in read_cases(DATA / name / f"{file}.jsonl"):
        groups[case.db_id].append(case)
    return groups


def add(assistant, cases):
    assistant.examples.add_many(Example(case.question, case.sql) for case in cases)


def declined(assistant, cases, times):
    decliner = Decliner(
        assistant.library, assistant.database, assistant.knowledge, assistant.settings
    )
    for case in cases:
        linked = assistant.parser.parse(case.question)
        started = time.perf_counter()
        draft = decliner.decline(linked, Trace())
        times.append(time.perf_counter() - started)
        yield draft is not None


def measure(label, name, files, prepare=lambda assistant, cases: cases):
    """`prepare` fills a database's library, and returns the cases that are left to ask."""
    groups = {file: by_database(name, file) for file in files}
    outcomes, times = defaultdict(list), []
    for db_id in groups[files[0]]:
        with connect(DATA / name / "databases" / f"{db_id}.sqlite") as assistant:
            asked = {files[0]: prepare(assistant, groups[files[0]][db_id])}
            for file, cases in ({file: groups[file][db_id] for file in files} | asked).items():
                outcomes[file] += declined(assistant, cases, times)
    if all_of := outcomes.get("unanswerable"):
        outcomes |= {"odd lines (tuned on)": all_of[::2], "even lines (held out)": all_of[1::2]}
    for file, found in outcomes.items():
        print(f"{name}, {label}, {file}: {share(sum(found), len(found))} declined")
    return statistics.median(times)


def with_library(name):
    library = by_database(name, "library")

    def prepare(assistant, cases):
        add(assistant, library[assistant.database.name])
        return cases

    return prepare


def with_first(count):
    def prepare(assistant, cases):
        add(assistant, cases[:count])
        return cases[count:]

    return prepare


def with_generated(assistant, cases):
    assistant.examples.generate()
    return cases


def main():
    both = ["cases", "unanswerable"]
    median = measure("its library", "ehrsql", both, with_library("ehrsql"))
    print(f"median time: {1000 * median:.2f} ms")
    measure("no library", "ehrsql", both)
    # Only a database's own examples count, and spider's and chase's cases have none.
    measure("no library", "spider", ["cases", "cases_zh"])
    measure("no library", "chase", ["cases"])
    for name in ("geography", "advising"):
        measure("its library", name, ["cases"], with_library(name))
        measure("no library", name, ["cases"])
    measure("generated examples", "spider", ["cases", "cases_zh"], with_generated)
    for count in (5, 50):
        measure(f"{count} own examples", "spider", ["cases"], with_first(count))
