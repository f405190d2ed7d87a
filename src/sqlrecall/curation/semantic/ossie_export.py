"""A team's definitions as an Apache Ossie model. What Ossie cannot say goes in an extension."""

import json
from typing import Any

import yaml
from sqlglot import exp

from sqlrecall.curation.semantic.ossie import ANSI, VENDOR
from sqlrecall.database import Database
from sqlrecall.definitions import Measure, Metric
from sqlrecall.definitions.arithmetic import exact
from sqlrecall.definitions.enforcement import all_of
from sqlrecall.definitions.labels import write_labels
from sqlrecall.errors import InputError
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.recall.known_joins import column_pairs
from sqlrecall.sql.catalog import Table
from sqlrecall.sql.dialects import identifier, quote, render
from sqlrecall.sql.query import conjuncts
from sqlrecall.types import Target

VERSION = "0.2.0.dev0"


def to_ossie(database: Database, knowledge: Knowledge) -> tuple[str, list[str]]:
    """The YAML, and a sentence on each definition that is not in it."""
    export = _Export(database, knowledge)
    document = {"version": VERSION, "semantic_model": [export.model()]}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True), export.left_out


class _Export:
    def __init__(self, database: Database, knowledge: Knowledge) -> None:
        self._database, self._catalog = database, knowledge.catalog()
        self._definitions, self._keys = knowledge.definitions(), knowledge.stated_graph().keys
        self._times = {m.time for metric in self._definitions.metrics for m in metric.measures}
        self.left_out = [str(broken) for broken in self._definitions.broken]

    def model(self) -> dict[str, Any]:
        metrics = []
        for metric in self._definitions.metrics:
            try:
                metrics.append(self._metric(metric))
            except InputError as error:
                self.left_out.append(f"The metric '{metric.name}' is left out. {error}")
        relationships = [
            {
                "name": "_".join((_dataset(key.table), *key.columns, "to", _dataset(key.target))),
                "from": _dataset(key.table),
                "to": _dataset(key.target),
                "from_columns": list(key.columns),
                "to_columns": list(key.target_columns),
            }
            for key in self._keys
        ]
        datasets = [self._dataset(table) for table in self._catalog.tables]
        name = self._database.name
        return _filled(name=name, datasets=datasets, relationships=relationships, metrics=metrics)

    def _dataset(self, table: Table) -> dict[str, Any]:
        definitions = self._definitions
        condition = next((f.text for f in definitions.filters if f.table == table.name), "")
        fields = [
            _filled(
                name=column.name,
                expression=_expression(quote(column.name, ANSI)),
                dimension={"is_time": True} if (table.name, column.name) in self._times else None,
                description=column.comment,
                ai_context=_context(definitions.names.get(Target(table.name, column.name), ())),
                custom_extensions=_extension(
                    labels=write_labels(definitions.labels.get((table.name, column.name), {}))
                ),
            )
            for column in table.columns
        ]
        return _filled(
            name=_dataset(table.name),
            source=table.name,
            primary_key=list(table.primary_key),
            description=table.comment,
            ai_context=_context(definitions.names.get(Target(table.name), ())),
            fields=fields,
            custom_extensions=condition
            and _extension(filter=condition, dialect=self._database.dialect),
        )

    def _metric(self, metric: Metric) -> dict[str, Any]:
        expression = render(exact(metric.value(self._folded), ANSI), ANSI)
        times = dict.fromkeys(".".join(m.time) for m in metric.measures if m.time)
        own = {"sql": metric.sql, "dialect": self._database.dialect, "time": ", ".join(times)}
        return _filled(
            name=metric.name.replace(" ", "_"),
            expression=_expression(expression),
            ai_context=_context(metric.names[1:]),
            custom_extensions=_extension(expression=expression, **own),
        )

    def _folded(self, measure: Measure) -> exp.Expr:
        """Ossie's metrics have no WHERE, so the conditions and filters go inside each aggregate."""
        if len(set(measure.tables.values())) < len(measure.tables):
            raise InputError("It reads one table twice.")
        conditions = [*measure.conditions, *self._join_conditions(measure)]
        for alias, name in measure.tables.items():
            table = self._catalog.table(name)
            assert table
            for found in self._definitions.filters_on(table):
                conditions += conjuncts(found.on(identifier(alias, self._database.dialect)))
        value = exp.Paren(this=measure.expression.copy())
        for call in list(value.find_all(exp.AggFunc)):
            own = conjuncts(call.parent.expression) if isinstance(call.parent, exp.Filter) else []
            if own and call.parent:
                call.parent.replace(call)
            self._fold(call, [c.copy() for c in dict.fromkeys([*conditions, *own])], measure)
        if value.find(exp.Select):
            raise InputError("It has a subquery.")
        for column in value.find_all(exp.Column):
            column.set("this", identifier(column.name, ANSI))
            column.set("table", identifier(_dataset(measure.tables[column.table]), ANSI))
        return value.this

    def _fold(self, call: exp.Expr, conditions: list[exp.Expr], measure: Measure) -> None:
        if not isinstance(call, exp.Sum | exp.Count | exp.Avg | exp.Min | exp.Max):
            raise InputError(f"It has {call.key.upper()}.")
        argument = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        counted = argument.copy()
        if not argument.find(exp.Column):
            # COUNT(*) would not say which table's rows it counts.
            alias, name = next(iter(measure.tables.items()))
            table = self._catalog.table(name)
            assert table
            key = exp.column((table.primary_key or (table.columns[0].name,))[0], alias)
            is_row = key.is_(exp.null()).not_()
            conditions = [
                *conditions,
                is_row if table.primary_key else is_row.or_(key.is_(exp.null())),
            ]
            counted = exp.Literal.number(1) if argument.is_star else counted
        if conditions:
            argument.replace(exp.Case(ifs=[exp.If(this=all_of(conditions), true=counted)]))

    def _join_conditions(self, measure: Measure) -> list[exp.Expr]:
        """Each join must be a relationship. An inner one also leaves out the unmatched rows."""
        known = [column_pairs(key) for key in self._keys]
        conditions = []
        for join in measure.query.args.get("joins") or ():
            parts = conjuncts(join.args.get("on"))
            pairs = {
                frozenset((measure.tables.get(c.table), c.name) for c in part.find_all(exp.Column))
                for part in parts
            }
            is_plain = all(isinstance(part, exp.EQ) for part in parts) and pairs in known
            is_filtered = any(f.table in measure.tables.values() for f in self._definitions.filters)
            if not is_plain or join.side not in (("",) if is_filtered else ("", "LEFT")):
                raise InputError("One of its joins is not a plain join along a relationship.")
            conditions += [] if join.side else parts
        return conditions


def _dataset(table: str) -> str:
    return table.replace(".", "_")


def _filled(**parts: Any) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}


def _expression(sql: str) -> dict[str, Any]:
    return {"dialects": [{"dialect": "ANSI_SQL", "expression": sql}]}


def _context(synonyms: tuple[str, ...]) -> dict[str, Any]:
    return _filled(synonyms=list(synonyms))


def _extension(**parts: str) -> list[dict[str, str]]:
    data = _filled(**parts)
    return [{"vendor_name": VENDOR, "data": json.dumps(data, ensure_ascii=False)}] if data else []
