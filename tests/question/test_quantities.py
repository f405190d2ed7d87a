from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlrecall.question.quantities import find_quantities

NUMBERS = {
    "over 1,250.5 or -3": ["1250.5", "-3"],
    "from 5-10": ["5", "10"],
    "a hundred thousand or two hundred million": ["100000", "200000000"],
    "forty-two, a hundred, 1.5 million and 2k": ["42", "100", "1500000", "2000"],
    "超过2.5万的前十二名": ["25000", "12"],
    "大于一亿二千万": ["120000000"],
    "一百零五个": ["105"],
    "the 3rd of A12 in their 30s at 10:30, version 1.2.3": [],
    "一共第三名，两三个，超过三万五": [],
}
PERIODS = {
    "February 2024": [("2024-02-01", "2024-02-29")],
    "2023年第四季度": [("2023-10-01", "2023-12-31")],
    "5th of June, 2024": [("2024-06-05", "2024-06-05")],
    "03/04/2024": [("2024-03-04", "2024-03-04"), ("2024-04-03", "2024-04-03")],
    "2023-02-30": [],
    "May I see it": [],
}


@pytest.mark.parametrize("text", NUMBERS)
def test_numbers(text):
    assert [q.number for q in find_quantities(text)] == list(map(Decimal, NUMBERS[text]))


@pytest.mark.parametrize("text", PERIODS)
def test_periods(text):
    periods = [period for quantity in find_quantities(text) for period in quantity.periods]
    assert [(str(p.first), str(p.last)) for p in periods] == PERIODS[text]


@given(st.integers(-(10**12), 10**12), st.sampled_from(["d", ",d"]))
def test_any_whole_number_is_read_back(number, style):
    [found] = find_quantities(f"above {number:{style}}.")
    assert found.number == number


@given(st.text("0123456789-/.,年月日十二万 qMay", max_size=24))
def test_quantities_are_stretches_of_the_text_in_order(text):
    at = 0
    for found in find_quantities(text):
        assert at <= found.start and text[found.start : found.end] == found.text
        at = found.end
