"""What the checks do to right SQL, and to right SQL with one slip in it. No model is needed.

    python -m benchmarks.checks [SET...] [--half first|second] [--show]

Each gold query is given as the model's reply. A slip counts only if it changes the rows.
"""

import argparse
import json
import random
import re
from collections import Counter
from difflib import SequenceMatcher

from sqlglot import exp

from benchmarks.sets import opened, score_useful
from sqlrecall import Error
from sqlrecall.sql.dialects import render
from sqlrecall.sql.query import conjuncts

SETS = ("company", "business", "defog", "spider")
REVERSED = {exp.EQ: exp.NEQ, exp.NEQ: exp.EQ, exp.GT: exp.LT, exp.LT: exp.GT}
REVERSED |= {exp.GTE: exp.LTE, exp.LTE: exp.GTE}
OTHER_AGGREGATE = {exp.Sum: exp.Avg, exp.Avg: exp.Sum, exp.Max: exp.Min, exp.Min: exp.Max}
YEAR = re.compile(r"^(?:19|20)\d\d(?=-|$|[01]\d[0-3]\d$)")


def conditions(tree):
    """Those of a WHERE or HAVING that are not joins."""
    tests = (t for clause in tree.find_all(exp.Where, exp.Having) for t in conjuncts(clause))
    return [t for t in tests if not (isinstance(t, exp.EQ) and isinstance(t.right, exp.Column))]


def drop_a_condition(tree, chance):
    test = chance.choice(conditions(tree))
    clause = test.find_ancestor(exp.Where, exp.Having)
    kept = [one for one in conjuncts(clause) if one is not test]
    clause.set("this", exp.and_(*kept) if kept else exp.true())
    if not kept and not isinstance(clause.parent, exp.Filter):
        clause.pop()


def reverse_a_condition(tree, chance):
    test = chance.choice(conditions(tree))
    if type(test) in REVERSED:
        test.replace(REVERSED[type(test)](this=test.left, expression=test.right))
    else:
        test.replace(test.this if isinstance(test, exp.Not) else exp.not_(test))


def take_another_period(tree, chance):
    literals = [x for test in conditions(tree) for x in test.find_all(exp.Literal)]
    years = [literal for literal in literals if YEAR.match(literal.name)]
    spans = [x for x in literals if isinstance(x.parent, exp.Interval) and x.name.isdigit()]
    chance.choice(years or spans)
    for literal in years:
        literal.set("this", YEAR.sub(lambda year: str(int(year[0]) - 1), literal.name))
    for literal in () if years else spans:
        literal.set("this", str(2 * int(literal.name)))


def take_another_aggregate(tree, chance):
    call = chance.choice(list(tree.find_all(*OTHER_AGGREGATE)))
    call.replace(OTHER_AGGREGATE[type(call)](this=call.this))


SLIPS = (drop_a_condition, reverse_a_condition, take_another_period, take_another_aggregate)


def slips_of(sql, assistant, seed):
    for slip in SLIPS:
        tree = assistant.database.parse(sql).copy()
        try:
            slip(tree, random.Random(seed))
        except IndexError:  # it has no such part
            continue
        yield slip.__name__, render(tree, assistant.database.dialect)


def difference(gold, slipped, assistant):
    old = render(assistant.database.parse(gold), assistant.database.dialect).split()
    new = slipped.split()
    changes = [c for c in SequenceMatcher(None, old, new, False).get_opcodes() if c[0] != "equal"]
    return "; ".join(
        f"{' '.join(old[max(a - 2, 0) : b + 2])} -> {' '.join(new[c:d])}"
        for _, a, b, c, d in changes
    )


def measure(name, options):
    reply, counts, kinds = [""], Counter(), {}
    settings = {"model": lambda _: reply[0], "reuse": False, "attempts": 1}
    with opened(f"{name}/cases.jsonl", examples=name == "company", **settings) as one:
        cases = [case for case in one.gold if case["sql"]]
        for case in cases[
            {"first": 0, "second": 1}.get(options.half, 0) :: 2 if options.half else 1
        ]:
            assistant = one.workspace.assistant(case["db_id"])

            def answer_to(sql, case=case, assistant=assistant):
                reply[0] = sql
                return assistant.ask(case["question"], after=case.get("after"))

            answer, faults = answer_to(case["sql"]), []
            if answer.sql is None:
                faults.append("declined")
            elif answer.sql != case["sql"] and not one.is_right(case, answer.sql):
                faults.append("changed")
            faults += ["warned"] * bool(answer.warnings)
            counts.update(["gold", *faults])
            if faults and options.show:
                print(
                    *faults,
                    answer.question,
                    case["sql"],
                    answer.reason,
                    *answer.repairs,
                    *answer.warnings,
                    sep="\n    ",
                )
            for kind, sql in slips_of(case["sql"], assistant, case["id"]):
                runs = score_useful.result(one.source, case["db_id"], sql) is not None
                if runs and not one.is_right(case, sql):
                    try:
                        slipped = answer_to(sql)
                    except Error:
                        continue
                    is_new = set(slipped.warnings) - set(answer.warnings)
                    is_caught = bool(is_new) or not slipped.sql or one.is_right(case, slipped.sql)
                    kinds.setdefault(kind, []).append(is_caught)
                    if options.show and not is_caught:
                        print(
                            f"missed {kind}",
                            answer.question,
                            difference(case["sql"], sql, assistant),
                            sep="\n    ",
                        )
    caught = [one for found in kinds.values() for one in found]
    figures = {
        "set": name,
        **{key: counts[key] for key in ("gold", "changed", "declined", "warned")},
    }
    figures |= {"slips": len(caught), "caught": sum(caught)}
    print(json.dumps(figures | {k: f"{sum(v)}/{len(v)}" for k, v in kinds.items()}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--half", choices=("first", "second"), help="every other case")
    parser.add_argument("--show", action="store_true", help="print each case that goes wrong")
    options = parser.parse_args()
    for name in options.sets:
        measure(name, options)


if __name__ == "__main__":
    main()
