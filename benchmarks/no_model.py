"""How many of a company's questions are answered with no model, how well and how fast.

    python -m benchmarks.no_model [company clinics freight] [--half first|second] [--show]

Tune on the first half and confirm on the second. `company` needs TEST_POSTGRES_URL.
"""

import argparse
import json
import statistics
import time

from benchmarks.sets import opened, score
from sqlrecall import Error

SETS = ["company", "clinics", "freight"]
HALVES = {"first": slice(0, None, 2), "second": slice(1, None, 2)}


def ask(assistant, case):
    """The answer, and the time until the trace announced its SQL, which is before that runs."""
    reached, started = {}, time.perf_counter()

    def note_time(step):
        reached[step.name] = 1000 * (time.perf_counter() - started)

    try:
        answer = assistant.ask(case["question"], after=case.get("after"), on_step=note_time)
    except Error as error:
        return {"sql": None, "origin": "failed", "notes": [str(error)]}
    return {
        "sql": answer.sql,
        "origin": answer.origin,
        "warned": bool(answer.warnings),
        "notes": [note for note in (answer.reason, *answer.warnings, *answer.choices) if note],
        "ms": reached.get("draft"),
    }


def measure(name, half):
    with opened(f"{name}/cases.jsonl", model="none") as one:
        cases, assistant = one.gold[half], one.workspace.first
        # The examples warm it up, so that no case is timed on what a first asking has cached.
        for example in assistant.library.examples():
            ask(assistant, {"question": example.question})
        lines = [ask(assistant, case) for case in cases]
        return [
            line | {"case": case, "right": one.is_right(case, line["sql"])}
            for case, line in zip(cases, lines, strict=True)
        ]


def right_by(lines, key):
    groups = {}
    for line in lines:
        groups.setdefault(key(line), []).append(line["right"])
    return {name: f"{sum(rights)}/{len(rights)}" for name, rights in sorted(groups.items())}


def summarize(lines):
    answered = [line for line in lines if line["sql"]]
    times = [line["ms"] for line in answered]
    return {
        "questions": len(lines),
        "answered": score.percent(len(answered), len(lines)),
        "right_of_answered": score.percent(sum(line["right"] for line in answered), len(answered)),
        "wrong_with_no_warning": sum(not (line["right"] or line["warned"]) for line in answered),
        "right_by_origin": right_by(lines, lambda line: line["origin"]),
        "right_by_kind": right_by(lines, lambda line: line["case"]["kind"]),
        "median_ms": round(statistics.median(times), 1) if times else None,
        "worst_ms": round(max(times), 1) if times else None,
    }


def show(line):
    case = line["case"]
    verdict = f"WRONG, {line['origin']}" if line["sql"] else line["origin"].upper()
    print(f"{verdict} {case['id']} ({case['kind']}): {case['question']}")
    details = {
        "after": case.get("after"),
        "said": " | ".join(line["notes"]),
        "ours": line["sql"],
        "gold": case["sql"] or "no answer",
    }
    for label, text in details.items():
        if text:
            print(f"  {label}: {text}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS, help=", ".join(SETS))
    parser.add_argument("--half", choices=HALVES, help="every other case")
    parser.add_argument("--show", action="store_true", help="list wrong and declined questions")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"there is no set named {min(unknown)}; choose from {', '.join(SETS)}")
    for name in options.sets:
        lines = measure(name, HALVES.get(options.half, slice(None)))
        for line in lines:
            if options.show and not line["right"]:
                show(line)
        print(json.dumps({"set": name} | summarize(lines)), flush=True)


if __name__ == "__main__":
    main()
