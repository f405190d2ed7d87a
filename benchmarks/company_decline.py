"""How many unanswerable questions are declined before the model, and how many fair ones."""

import statistics
import time
from collections import defaultdict

from benchmarks.company_data import DATA, connect, share
from sqlrecall.evaluation import read_cases
from sqlrecall.generation.screening import screen
from sqlrecall.types import Trace

SETS = {
    "ehrsql": ("unanswerable", "cases"),
    "advising": ("cases",),
    "geography": ("cases",),
    "chase": ("cases",),
    "spider": ("cases", "cases_zh"),
}


def declined(name, file, times):
    """With an empty library, since an example can only make a question's words known."""
    by_database = defaultdict(list)
    for case in read_cases(DATA / name / f"{file}.jsonl"):
        by_database[case.db_id].append(case)
    for db_id, cases in by_database.items():
        with connect(DATA / name / "databases" / f"{db_id}.sqlite") as assistant:
            for case in cases:
                context = assistant.context_for(assistant.parser.parse(case.question))
                started = time.process_time()
                draft = screen(context, [], True, Trace())
                times.append(time.process_time() - started)
                yield draft is not None


def main():
    times = []
    for name, files in SETS.items():
        for file in files:
            found = list(declined(name, file, times))
            print(f"{name}, {file}: {share(sum(found), len(found))} declined")
    print(f"median CPU time: {1000 * statistics.median(times):.2f} ms")
