"""The ways in which a question or an example is looked at, each a bag of features."""

from typing import NamedTuple

import numpy as np

from sqlrecall.question import features
from sqlrecall.question.bags import Bag, bag
from sqlrecall.types import Example

SEARCHED = ("skeleton", "keywords", "question")


class Views(NamedTuple):
    skeleton: Bag  # the question skeleton, and what the schema says of it
    keywords: Bag
    question: Bag
    names: Bag  # the tables and columns that are linked

    @property
    def in_any_database(self) -> Bag:
        return np.concatenate([self.skeleton, self.question])

    @property
    def in_its_database(self) -> Bag:
        return np.concatenate(self)


def views_of(
    question: str, skeleton: str, keywords: tuple[str, ...], hints: tuple[str, ...]
) -> Views:
    return Views(
        bag(features.skeleton_features(skeleton) + features.hint_features(hints)),
        bag(features.keyword_features(keywords)),
        bag(features.question_features(question)),
        bag(features.name_features(hints)),
    )


def example_views(example: Example) -> Views:
    outline = example.outline
    return views_of(example.question, outline.question_skeleton, outline.keywords, outline.hints)


def searched_views(example: Example, views: Views) -> Views:
    """Keywords are looked for in all of an example, so also in the names of its SQL."""
    tokens = features.sql_tokens(example.outline.sql_template)
    names = bag(features.keyword_features({token for token in tokens if not token.isupper()}))
    return views._replace(
        keywords=np.array(list({*names.tolist(), *views.keywords.tolist()}), np.uint32)
    )
