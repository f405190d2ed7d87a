"""Which columns may be read unasked, for their values: no secrets, and nothing that acts."""

import re
from dataclasses import replace
from itertools import pairwise

from sqlrecall.database.engines.base import Schema
from sqlrecall.database.visibility.derived import with_derived
from sqlrecall.database.visibility.patterns import Hidden
from sqlrecall.database.visibility.views import Views
from sqlrecall.database.vocabulary import read_words
from sqlrecall.sql.catalog import Catalog

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_ANYWHERE = re.compile(
    "passw(?:or)?d|passphrase|(?:token|secret|pwd)$|密码|口令|密钥|秘钥|私钥|令牌"
)
# As in token_type or password_status, which tell of a secret and hold none.
_ABOUT_SECRETS = frozenset({"type", "kind", "status", "state", "name", "symbol", "policy", "at"})


def sampled_catalog(shown: Catalog, schema: Schema, views: Views) -> Catalog:
    whole = schema.catalog.tables
    named: Hidden = {(t.name, c.name) for t in whole for c in t.columns if looks_secret(c.name)}
    secrets = with_derived(named, schema, views)
    # A view that may show a secret may also rename it, so only names from elsewhere are trusted.
    trusted = {
        column.name.casefold()
        for table in whole
        for column in table.columns
        if not table.is_view and (table.name, column.name) not in secrets
    }
    acting, tables = views.that_may_act(), []
    for table in shown.tables:
        columns = [c for c in table.columns if (table.name, c.name) not in secrets]
        if (table.name, None) in secrets:
            columns = [c for c in columns if c.name.casefold() in trusted]
        if columns and table.name not in acting:
            tables.append(replace(table, columns=tuple(columns)))
    return replace(shown, tables=tuple(tables), keys=())


def looks_secret(column: str) -> bool:
    words = [word.lower() for word in _WORD.findall(column)]
    if words and words[-1] in _ABOUT_SECRETS:
        return False
    terms = {*words, *map("".join, pairwise(words))}
    terms |= {term.removesuffix("s") for term in terms}
    return bool(terms & read_words("secrets") or _SECRET_ANYWHERE.search(column.lower()))
