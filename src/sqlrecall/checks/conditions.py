"""Does the query test what the question says, the same way round, and nothing else?"""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from math import isclose

from sqlglot import exp

from sqlrecall.checks.findings import Context, Finding
from sqlrecall.checks.spelling import number_in, spells
from sqlrecall.question.columns import family_of, has_word, is_flag, says_name
from sqlrecall.question.question import Condition, Question, Token
from sqlrecall.question.units import factor_between, factors_of, unit_of
from sqlrecall.question.vocabulary import FALSE_WORDS, TRUE_WORDS
from sqlrecall.question.words import fold, has_chinese, is_common, stem
from sqlrecall.sql.comparisons import (
    OPPOSITE,
    Comparison,
    comparisons_in,
    is_constant,
    is_subtracted,
)
from sqlrecall.sql.query import Query, conjuncts

_BINARY = 0.08  # a megabyte may be 2 ** 20 bytes
_FEW_STATES = 12
_SAME_BOUND = {(">", ">="): 1, (">=", ">"): -1, ("<", "<="): -1, ("<=", "<"): 1}


def convert_units(query: Query, context: Context) -> Iterator[Finding]:
    """A number in the question's unit, against a column that is named for another."""
    for test in query.comparisons:
        place = query.origin(test.subject)
        kept = unit_of(place[1]) if place else ""
        for literal in (side for side in test.constants if kept and side.is_number):
            written = number_in(literal) or Decimal(0)
            meant = {
                value.number * factor
                for condition in context.question.conditions
                if (factor := factor_between(condition.unit, kept))
                for value in condition.values
                if value.number and written / value.number in (1, *factors_of(condition.unit))
            }
            if len(meant) == 1 and not isclose(min(meant), written, rel_tol=_BINARY):
                number = f"{min(meant).normalize():f}"
                fields = {
                    "written": literal.name,
                    "meant": number,
                    "column": context.text(test.subject),
                }
                fix = partial(literal.replace, exp.Literal.number(number))
                yield Finding("repairs.converted", fields, fix)


def hold_to_conditions(query: Query, context: Context) -> Iterator[Finding]:
    for condition in context.question.conditions:
        yield from hold_to(condition, query, context)


def hold_to(condition: Condition, query: Query, context: Context) -> Iterator[Finding]:
    question = context.question
    for value in condition.values:
        tests = [test for test in query.comparisons if _gives(condition, value, test)]
        if not tests and not _needs_no_test(value, condition, query, context):
            said = question.said(condition) if len(condition.values) == 1 else value.text
            yield Finding("findings.unused_condition", {"said": said})
        elif tests and (key := _misread(condition, tests, query, question)):
            yield Finding(key, {"said": question.said(condition)})
            return


def _gives(condition: Condition, value: Token, test: Comparison) -> bool:
    """Also where "more than 1" is written as >= 2."""
    if any(spells(literal, value, condition.unit) for literal in test.literals):
        return True
    step = _SAME_BOUND.get((condition.operator, test.operator))
    return bool(
        step and value.number is not None and value.number + step in map(number_in, test.constants)
    )


def _needs_no_test(value: Token, condition: Condition, query: Query, context: Context) -> bool:
    if any(spells(literal, value, condition.unit) for literal in query.tree.find_all(exp.Literal)):
        return True  # it is worked with, as in LIMIT 3 or price * 1.1
    names = [*query.tables, *(column.name for column in query.columns)]
    labels = (context.definitions.labels.get(t.place, {}).values() for t in value.targets)
    words = {
        value.text,
        *(
            w
            for codes in labels
            for group in codes
            if any(value.text in w for w in group)
            for w in group
        ),
    }
    if any(has_word(name, word) for name in names for word in words):
        return True  # "shipped" may be the ship date
    if (value.kind != "value" or value.text.isupper()) and context.notes_mention(value.text):
        return True
    others = [test for test in query.comparisons if not _is_stated(test, context.question)]
    after = [t for t in context.question.tokens if t.start >= value.end][:2]
    if [t.text for t in after[:1]] in (["("], ["（"]) and any(
        spells(x, after[-1]) for t in query.comparisons for x in t.literals
    ):
        return True  # "Chicago (ORD)"
    if value.number is not None:
        shares = {1 + value.number / 100, 1 - value.number / 100, value.number - 1}
        is_worked_in = any(
            number_in(x) in shares and not x.find_ancestor(exp.Predicate)
            for x in query.tree.find_all(exp.Literal)
        )
        is_any = f"{condition.operator} {value.number}" in (">= 1", "= 1", "> 0", "= 0")
        is_only_said = condition.operator == "=" and not (
            condition.name or condition.unit or value.text.isdigit()
        )
        return (is_any and (len(query.tables) > 1 or bool(others))) or is_only_said or is_worked_in
    if value.kind == "text":  # it may be stored in other words, or be no value at all
        is_quoted = context.question.is_quoted(value)
        return any(x.is_string for test in others for x in test.literals) or (
            not is_quoted and value.text.isupper() and value.text.isalpha()
        )
    if any(_may_be_its_code(x, value, query) for test in others for x in test.literals):
        return True
    stored = context.database.values()
    is_everywhere = any(len(stored.get(t.place, ())) == 1 for t in value.targets[:1])
    return (is_everywhere and not condition.negated) or not value.sure


def _may_be_its_code(literal: exp.Literal, value: Token, query: Query) -> bool:
    """As 'NY' and 'LAX' may be, where the query reads no column that has the value in full."""
    code = literal.name
    is_alike = code.isupper() and len(code) <= 4 and code[0] == value.text[0].upper()
    return is_alike and not value.places & query.places(query.tree)


def _misread(
    condition: Condition, tests: list[Comparison], query: Query, question: Question
) -> str:
    if condition.operator in OPPOSITE:
        # Arithmetic on a side may turn it round, as for an age from a date of birth.
        plain = [t for t in tests if isinstance(t.constants[0], exp.Literal | exp.Cast | exp.Mul)]
        used = {test.operator for test in plain}
        if (
            _has_stray_negation(question)
            or len(plain) < len(tests)
            or any(is_subtracted(t.node) for t in tests)
        ):
            return ""
        if not used & {"between", "like"} and condition.operator[0] not in {one[0] for one in used}:
            return (
                "findings.reversed_condition"
                if used != {"="} or len(plain[0].constants) == 1
                else ""
            )
        is_exact = all(number_in(t.constants[0]) == condition.values[0].number for t in plain)
        is_vague = question.language == "zh" or "between" in used
        return (
            "findings.other_bound"
            if is_exact and not is_vague and condition.operator not in used
            else ""
        )
    if condition.negated:
        is_reversed = not any(t.excludes or t.negated or t.operator in OPPOSITE for t in tests)
        is_reversed &= not _subtracts(query)
    elif _has_stray_negation(question):
        # "Who has no Kettle" may exclude it once, but nothing that was said before the "no".
        is_before = all(
            t.start > condition.start for t in question.rest if t.role in ("not", "lacking")
        )
        is_reversed = all(
            t.negated
            and (
                is_subtracted(t.node)
                or (is_before and "not" in question.cues and _subtracts(query))
            )
            for t in tests
        )
    else:
        is_reversed = all(t.excludes or t.negated for t in tests) and not (
            question.has_negation and all(is_subtracted(t.node) and not t.negated for t in tests)
        )
    return "findings.reversed_condition" if is_reversed else ""


def hold_to_comparisons(query: Query, context: Context) -> Iterator[Finding]:
    """Those with no number in them: "above the average", "older than the manager"."""
    question = context.question
    said = [token for token in question.rest if token.role in (">", "<")]
    tests = list(query.tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE))
    is_meant = "than" in question.cues or "avg" in question.cues
    if len(said) != 1 or not is_meant or _has_stray_negation(question):
        return
    open_ = [
        test
        for test in tests
        if isinstance(test.right, exp.Subquery) and not test.left.find(exp.Select)
    ]
    is_by_date = said[0].detail == "age" and not any(has_word(c.name, "age") for c in query.columns)
    if not tests and not query.tree.find(exp.Order, exp.Between):
        yield Finding("findings.unused_condition", {"said": said[0].text})
    elif (
        len(open_) == 1
        and not is_by_date
        and isinstance(open_[0], exp.GT | exp.GTE) != (said[0].role == ">")
    ):
        yield Finding("findings.reversed_condition", {"said": said[0].text})


def hold_to_negation(query: Query, context: Context) -> Iterator[Finding]:
    question = context.question
    stray = [token for token in question.rest if token.role == "not"]
    bounds = [
        c
        for c in question.conditions
        if c.operator in OPPOSITE and not any(0 < c.start - t.start < 20 for t in stray)
    ]
    own = [
        test
        for test in query.comparisons
        if not context.is_defined(test, query)
        and not any(_gives(c, c.values[0], test) for c in bounds)
    ]
    if stray and not _subtracts(query) and not any(map(_may_say_no, own)):
        after = [token for token in question.tokens if token.start > stray[0].start][:2]
        is_twice = len(stray) > 1 or any(token.text.lower() in ("only", "just") for token in after)
        if not is_twice:
            yield Finding("findings.unused_negation", {"said": stray[0].text})
    differs = any(isinstance(test.right, exp.Subquery) for test in query.tree.find_all(exp.NEQ))
    subtracts = differs or any(map(is_subtracted, query.tree.find_all(exp.Select)))
    if subtracts and not _may_deny(question):
        yield Finding("findings.unasked_negation")


def _subtracts(query: Query) -> bool:
    """Whether it leaves rows out by a subquery, by a failed outer join, or by a pair of columns."""
    is_outer = any(join.side for join in query.tree.find_all(exp.Join))
    return (
        any(map(is_subtracted, query.tree.find_all(exp.Select)))
        or (is_outer and any(test.tests_null and not test.negated for test in query.comparisons))
        or any(not is_constant(test.right) for test in query.tree.find_all(exp.NEQ))
        or any(
            t.subject.find(exp.AggFunc) and "0" in (x.name for x in t.constants)
            for t in query.comparisons
        )
    )


def _may_say_no(test: Comparison) -> bool:
    is_false = any(side.sql().strip("'").lower() in FALSE_WORDS for side in test.constants)
    return (
        test.negated != (test.tests_null or is_false)
        or test.operator in OPPOSITE
        or (
            test.is_match
            and len("".join(x.name for x in test.literals)) > 1
            and any(
                x.name.lower().startswith(("un", "no", "in", "未", "不", "无"))
                for x in test.literals
            )
        )
    )


def _has_stray_negation(question: Question) -> bool:
    return any(token.role == "not" for token in question.rest) or _has_other(question)


def _may_deny(question: Question) -> bool:
    """A word that we cannot read may deny, as "unsold" and "missing" do."""
    return question.has_negation or _has_other(question)


def _has_other(question: Question) -> bool:
    return "lacking" in question.cues or any(
        t.text.lower().startswith(("un", "non")) for t in question.unread
    )


def find_unasked_filters(query: Query, context: Context) -> Iterator[Finding]:
    question = context.question
    for test in query.comparisons:
        if (
            not test.filters
            or _is_stated(test, question)
            or not (places := query.places(test.subject))
        ):
            continue
        if _is_customary(test, query, context) or _is_housekeeping(test, query, context):
            continue
        if (
            any(context.database.time_format(*place) for place in places)
            and (question.periods or question.counts_from_today)
            and not test.tests_null
        ):
            continue  # it is held to the question's periods
        copied = _example_that_states(test, context)
        if not copied and _may_be_meant(test, query, context):
            continue
        fields = {"test": context.describe(test.node, query)}
        is_proven = (
            copied and context.trusts_question and not _may_replace(test, query, question, copied)
        )
        if is_proven and any(test.node is one for one in conjuncts(query.tree.args.get("where"))):
            yield Finding("repairs.dropped_copy", fields, partial(_drop, test.node, query))
        else:
            yield Finding("findings.unasked_filter", fields)


def _is_stated(test: Comparison, question: Question) -> bool:
    """Whether the question gives one of its constants."""
    counts = {ranking.count.number for ranking in question.rankings if ranking.count}
    conditions = (*question.conditions, *question.periods)
    return any(number_in(literal) in counts for literal in test.literals) or any(
        _gives(condition, value, test) for condition in conditions for value in condition.values
    )


def _is_customary(test: Comparison, query: Query, context: Context) -> bool:
    """Whether the team's notes have it, or its examples do without their questions asking."""
    words = [literal.name for literal in test.literals if literal.name not in ("0", "1")]
    if context.is_defined(test, query):
        return True
    is_excluded = (
        test.negated and test.literals and not (_may_deny(context.question) or context.notes_deny)
    )
    has_term = any(token.kind == "term" for token in context.question.tokens)
    if not is_excluded and (has_term or context.notes_mention(*(words or [test.column.name]))):
        return True
    for metric in context.definitions.metrics if context.question.unread else ():
        if any(test.says_the_same_as(t) for m in metric.measures for t in comparisons_in(m.query)):
            return True  # the question may have another word for that metric
    examples = zip(context.example_questions, context.example_queries, strict=True)
    return any(
        test.says_the_same_as(other)
        and not _is_stated(other, asked)
        and not _has_own_words(asked, other, context)
        for asked, known in examples
        for other in known.comparisons
    )


def _has_own_words(example: Question, test: Comparison, context: Context) -> bool:
    """Whether an example's question may give the test's value in words that ours lacks."""
    own = {stem(t.text) for t in example.unread} - {stem(t.text) for t in context.question.unread}
    return (
        bool(own)
        and not test.negated
        and any(x.is_string and len(x.name) > 3 for x in test.literals)
    )


def _is_housekeeping(test: Comparison, query: Query, context: Context) -> bool:
    """Tests that only keep out what is missing, or pick what was ranked or counted."""
    said = [side.sql().strip("'") for side in test.constants]
    if test.tests_null:
        opposite = replace(test, negated=False)
        others = (other for known in context.example_queries for other in known.comparisons)
        return (
            not any(map(opposite.says_the_same_as, others))
            if test.negated
            else _may_deny(context.question)
        )
    if any(isinstance(part, exp.Window | exp.Count) for part in query.behind(test.subject)):
        return (
            set(said) <= {"0", "1", "2"}
            and not test.negated
            and (test.operator != "<" or said == ["2"])
        )
    return (said == [""] and test.negated) or (
        said == ["0"] and (test.negated or test.operator == ">")
    )


def _may_be_meant(test: Comparison, query: Query, context: Context) -> bool:
    """Whether it may say something that we could not place, as sex = 'F' says "ladies"."""
    question, place = context.question, query.origin(test.column)
    if test.negated and test.constants and not _may_deny(question):
        return False
    tested = {x.name for t in query.comparisons for x in t.literals}
    loose = [
        t
        for t in question.links
        if t.kind in ("text", "value") and not any(spells(exp.Literal.string(x), t) for x in tested)
    ]
    words = [
        *question.unread,
        *(t for t in loose if not t.sure),
        *(t for t in question.tokens if t.cue in ("now", "lacking", "part")),
    ]
    stems = {stem(t.text) for t in question.tokens if not t.is_silent}
    if any(
        x.is_string and any(fold(x.name).strip("%")[:4] == s[:4] for s in stems)
        for x in test.literals
    ):
        return True
    if any(_may_be_its_code(literal, value, query) for literal in test.literals for value in loose):
        return True
    said = {side.sql().strip("'").lower() for side in test.constants}
    is_a_flag = said <= TRUE_WORDS | FALSE_WORDS or test.tests_null
    is_named = any(
        place in t.places or (place and has_word(place[1], t.text))
        for t in question.tokens
        if t.kind != "value"
    )
    if is_a_flag or (place and is_flag(query.column_at(place))):
        return bool(words or is_named)
    if (
        not any(literal.is_string for literal in test.literals)
        and test.literals
        and not test.is_match
    ):
        return False  # a threshold is a guess, whatever word it stands for
    values = context.database.values().get(place, ()) if place else ()
    is_a_state = len(values) <= _FEW_STATES and not (
        place and (family_of(place[1]) or says_name(place[1]))
    )
    return any(is_a_state or has_chinese(word.text) or not is_common(word.text) for word in words)


def _example_that_states(test: Comparison, context: Context) -> Question | None:
    """A recalled example whose question gives this test's value, which this question does not."""
    if any(number_in(literal) in (0, 1) for literal in test.literals):
        return None
    asking = (q for q in context.example_questions if test.literals and _is_stated(test, q))
    return next(asking, None)


def _may_replace(test: Comparison, query: Query, question: Question, example: Question) -> bool:
    """Whether this question has words of its own that may belong where the example has a value."""
    if {stem(t.text) for t in question.unread} - {stem(t.text) for t in example.unread}:
        return True
    values = (value for c in question.conditions for value in c.values)
    return any(not v.targets or query.origin(test.column) in v.places for v in values)


def _drop(test: exp.Expr, query: Query) -> None:
    """With the joins that only it needed."""
    select, tested = query.tree, {column.table for column in test.find_all(exp.Column)}
    assert isinstance(select, exp.Select)
    kept = [one for one in conjuncts(select.args["where"]) if one is not test]
    select.set("where", None)
    select.where(*kept, copy=False)
    for join in reversed(select.args.get("joins") or []):
        alias = join.this.alias_or_name
        others = [c for c in select.find_all(exp.Column) if c.find_ancestor(exp.Join) is not join]
        if (
            alias in tested
            and not select.is_star
            and all(c.table not in ("", alias) for c in others)
        ):
            join.pop()


def hold_to_terms(query: Query, context: Context) -> Iterator[Finding]:
    """A term of the team's glossary means what its confirmed examples test, unasked, for it."""
    tested = {place for test in query.comparisons for place in query.places(test.subject)}
    for term in (token for token in context.question.tokens if token.kind == "term"):
        uses = [
            {
                p
                for t in known.comparisons
                if not _is_stated(t, asked) and not context.is_defined(t, known)
                for p in known.places(t.subject)
            }
            for asked, known in zip(context.example_questions, context.example_queries, strict=True)
            if any(token.defined == term.defined for token in asked.tokens)
        ]
        if uses and {
            p for p in set.intersection(*uses) if p[0] in query.tables
        } - tested - query.places(query.tree):
            yield Finding("findings.unused_words", {"said": term.text})
