"""Whether the note that a question needs is recalled, with defog's `evidence` as documentation."""

from benchmarks.company_data import DATA, connect, share
from sqlrecall.evaluation.cases import read_lines
from tests.servers import administer, fresh_database

# Lines that start so are about every question alike, and a team would add them as rules.
GENERAL = ("Always ", "Filter ", "Match ")


def lines_of(case):
    return [line.strip() for line in case["evidence"].splitlines() if line.strip()]


def recalled(url, notes, cases):
    with connect(url) as assistant:
        for text in notes:
            assistant.notes.add("documentation", "", text)
        asked = [assistant.parser.parse(case["question"]) for case in cases]
        return [[note.text for note in assistant.knowledge.notes_for(one)] for one in asked]


def main():
    cases = [case for case in read_lines(DATA / "defog" / "cases.jsonl") if case["evidence"]]
    every_line = sorted({line for case in cases for line in lines_of(case)})
    whole, specific = [], []
    for db_id in sorted({case["db_id"] for case in cases}):
        own = [case for case in cases if case["db_id"] == db_id]
        texts = ["\n".join(lines_of(case)) for case in own]
        with fresh_database("postgres") as url:
            administer(url, (DATA / "defog" / "postgresql" / f"{db_id}.sql").read_text())
            found = recalled(url, texts, own)
            whole += [({text}, notes) for text, notes in zip(texts, found, strict=True)]
            for case, found in zip(own, recalled(url, every_line, own), strict=True):
                if right := {line for line in lines_of(case) if not line.startswith(GENERAL)}:
                    specific.append((right, found))
    for label, results in (
        ("each evidence whole, among its database's", whole),
        (f"lines specific to a question, among all {len(every_line)} lines", specific),
    ):
        first = sum(bool(found) and found[0] in right for right, found in results)
        among = sum(not right.isdisjoint(found) for right, found in results)
        print(f"{label}: recalled {share(among, len(results))}, first {share(first, len(results))}")
