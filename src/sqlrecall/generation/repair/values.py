"""Repairs of text that the database does not hold as the query spells it."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.keys import hop_to, identified, lookup
from sqlrecall.generation.queries.scopes import origin, owners
from sqlrecall.question.words import fold, name_words, stem
from sqlrecall.types import Place, Target

# A near miss in one of these is another thing altogether, not another spelling.
_EXACT_COLUMNS = {
    stem(name)
    for name in (
        *("id", "uuid", "guid", "key", "code", "sku", "isbn", "iban", "serial", "number", "no"),
        *("address", "addr", "street", "email", "mail", "url", "ip", "phone", "zip", "postcode"),
        *("编号", "代码", "编码", "号码", "地址", "邮箱", "电话", "邮编"),
    )
}


def compared_texts(tree: exp.Expr) -> Iterator[tuple[exp.Column, exp.Literal]]:
    """Each string that a column must equal, or must not."""
    for test in list(tree.find_all(exp.EQ, exp.NEQ, exp.In)):
        sides = [test.this, test.args.get("expression"), *test.expressions]
        columns = [side for side in sides if isinstance(side, exp.Column)]
        for side in sides:
            if len(columns) == 1 and isinstance(side, exp.Literal) and side.is_string:
                yield columns[0], side


def correct_values(tree: exp.Expr, context: Context) -> Iterator[str]:
    for column, literal in compared_texts(tree):
        place = origin(column, context.catalog)
        text = literal.name
        if not place or text in context.database.values().get(place, ()) or not text.strip():
            continue
        close = _close_values(place, text, context)
        elsewhere = [] if close else _stored_elsewhere(text, place, context)
        if not (close or elsewhere) or context.database.holds(*place, text) is not False:
            continue
        if len(close) == 1:
            literal.replace(exp.Literal.string(close[0]))
            yield f"No {'.'.join(place)} is '{text}', so the stored '{close[0]}' was taken."
        elif target := _look_elsewhere(column, literal, place, elsewhere, context):
            yield f"No {'.'.join(place)} is '{text}', so {target.table}.{target.column} was taken."


def _close_values(place: Place, text: str, context: Context) -> list[str]:
    if _EXACT_COLUMNS & set(name_words(place[1])) or "@" in text or any(map(str.isdigit, text)):
        return []
    if text.isupper() and identified(place, context):
        return []
    close = context.linker.close_values(*place, text)
    # Padding is part of how a column is stored, not a slip in the query.
    return [] if any(value.strip() == text for value in close) else close


def _stored_elsewhere(text: str, place: Place, context: Context) -> list[Target]:
    """Where the question's own words are stored, when the query looks for them in vain."""
    links = [link for link in context.linked.links if link.kind == "value"]
    targets = [target for link in links for target in link.targets]
    return [
        target
        for target in targets
        if fold(target.value or "") == fold(text) and target.place != place
    ]


def _look_elsewhere(
    column: exp.Column,
    literal: exp.Literal,
    place: Place,
    targets: list[Target],
    context: Context,
) -> Target | None:
    test = literal.parent
    if not isinstance(test, exp.EQ | exp.NEQ):
        return None
    # A name was given for a key: find the key by the name.
    readings = [
        (target, key)
        for target in targets
        for _, key in context.graph.neighbours(place[0])
        if (key.table, key.columns, key.target) == (place[0], (place[1],), target.table)
    ]
    if len({key for _, key in readings}) == 1:
        target, key = readings[0]
        named = context.column(target.column or "").eq(exp.Literal.string(target.value))
        found = lookup(column, hop_to(target.table, key, context), named, context)
        test.replace(found if isinstance(test, exp.EQ) else found.not_())
        return target
    # If the user chose the column, then no rows is the true answer.
    chosen = any(
        target.place == place
        for link in context.linked.links
        if link.kind == "column"
        for target in link.targets
    )
    # Columns that share values, such as an origin and a destination, are not interchangeable.
    stored = context.database.values()
    own = set(stored.get(place, ()))
    beside = [
        target
        for target in targets
        if target.table == place[0] and own.isdisjoint(stored.get(target.place, ()))
    ]
    if len(beside) == 1 and not chosen:
        source = owners(column, context.catalog)[0]
        column.replace(context.column(beside[0].column or "", source))
        literal.replace(exp.Literal.string(beside[0].value))
        return beside[0]
    return None
