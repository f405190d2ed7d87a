"""One reading of a question, which every later step shares."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sqlrecall
from sqlrecall.question.vocabulary import CUES

KNOWN = [
    "customers",
    "price",
    "Brazil",
    "Kettle",
    "2024",
    "40",
    "last month",
    "客户",
    "北京市",
    "'x",
]


@pytest.fixture
def parse(store):
    with sqlrecall.connect(store, library=":memory:", model="none") as shop:
        yield shop.parser.pinned().parse


@pytest.mark.parametrize(
    ("question", "operator", "values", "negated"),
    [
        ("customers older than 40", ">", ["40"], False),
        ("products with a price of at least 20", ">=", ["20"], False),
        ("products with a price of no more than 20", "<=", ["20"], False),
        ("products priced 20 or more", ">=", ["20"], False),
        ("products priced between 10 and 20", "between", ["10", "20"], False),
        ("customers outside Brazil", "=", ["Brazil"], True),
        ("customers in Brazil or Canada", "=", ["Brazil", "Canada"], False),
        ("price 超过20的 products", ">", ["20"], False),
        ("北京市以外的 customers", "=", ["北京市"], True),
    ],
)
def test_a_condition(parse, question, operator, values, negated):
    (found,) = parse(question).conditions
    assert (found.operator, [v.text for v in found.values], found.negated) == (
        operator,
        values,
        negated,
    )


@pytest.mark.parametrize(
    ("question", "ways"),
    [
        ("the interest on purchases", []),
        ("purchases in minutes", []),
        ("the three cheapest products", [False]),
        ("the least cheap product", [True]),
        ("price 最高的5个 products", [True]),
    ],
)
def test_a_ranking(parse, question, ways):
    assert [ranking.descending for ranking in parse(question).rankings] == ways


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.sampled_from(KNOWN) | st.sampled_from(sorted(CUES)), min_size=1, max_size=9))
def test_each_word_is_read_once_and_none_is_lost(parse, words):
    question = parse(" ".join(words))
    spans = [(token.start, token.end) for token in question.tokens]
    covered = [at for start, end in spans for at in range(start, end)]
    assert covered == sorted(set(covered))
    assert all(at in covered for at, letter in enumerate(question.text) if letter.isalnum())
    parts = (*question.conditions, *question.periods, *question.groups, *question.rankings)
    taken = [token.start for part in parts for token in part.tokens]
    assert len(taken) == len(set(taken))
