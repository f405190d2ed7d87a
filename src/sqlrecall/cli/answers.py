"""Print an answer: its rows, where it came from, and the steps behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from sqlrecall.cli import present
from sqlrecall.types import Step, Target

if TYPE_CHECKING:
    from sqlrecall.answer import Answer

Printer = Callable[[str, str], None]


def show(answer: Answer, asked: str) -> None:
    """For a person: on stdout, but for warnings, which must be seen if that is redirected."""
    if answer.sql:
        present.say(answer.sql, "cyan")
        present.say()
        present.table(answer.columns, answer.rows, null="NULL")
        present.say("" if answer.rows else "No rows.\n")
    annotate(answer, asked, present.say)


def annotate(answer: Answer, asked: str, line: Printer) -> None:
    """What a reader needs, beside the rows, to know how far to trust them."""
    if answer.question.split() != asked.split():
        line(f"Understood as: {answer.question}", "")
    if answer.origin == "declined":
        line(f"Declined: {answer.reason}", "yellow")
    if answer.truncated:
        line(f"Cut after {len(answer.rows):,} rows. For more, raise --max-rows.", "yellow")
    for warning in answer.warnings:
        present.tell(f"Warning: {warning}", "yellow")
    if answer.example:
        line(f"Reused example {answer.example.id}: {answer.example.question}", "dim")
    if answer.model:
        line(f"{'Written by' if answer.sql else 'The model was'} {answer.model}.", "dim")
    for repair in answer.repairs:
        line(f"Repaired: {repair}", "dim")
    for match in answer.matches:
        took = f'Took "{match.words}" as {_place(match.taken)}'
        if match.others:
            line(f"{took}; it could also be {' or '.join(map(_place, match.others))}.", "")
        else:
            line(f"{took}.", "dim")


def explain(trace: list[Step], line: Printer) -> None:
    for number, step in enumerate(trace, 1):
        cost = f"{step.seconds * 1000:,.1f} ms"
        if step.prompt_tokens or step.reply_tokens:
            cost += f", {step.prompt_tokens:,} prompt tokens, {step.reply_tokens:,} reply tokens"
        line(f"{number}. {step.name} ({cost})", "bold")
        for text in _outline(step.details):
            line(f"   {text}", "")


def _place(target: Target) -> str:
    name = ".".join(filter(None, (target.table, target.column)))
    return name if target.value is None else f"{name} = '{target.value}'"


def _outline(value: Any) -> Iterator[str]:
    """Any step's details as indented lines, much like YAML."""
    if isinstance(value, dict):
        for name, inner in value.items():
            lines, label = list(_outline(inner)), str(name).replace("_", " ")
            if len(lines) == 1 and not lines[0].startswith("- "):
                yield f"{label}: {lines[0]}"
            elif lines:
                yield from (f"{label}:", *(f"  {text}" for text in lines))
    elif isinstance(value, list | tuple):
        items = [list(_outline(item)) for item in value]
        flat = ", ".join(text for lines in items for text in lines)
        if flat and len(flat) <= 80 and all(isinstance(item, str | int | float) for item in value):
            yield flat
        else:
            for lines in items:
                yield from (("  " if n else "- ") + text for n, text in enumerate(lines))
    elif isinstance(value, float):
        yield f"{value:.3g}" if abs(value) < 100 else str(value)
    elif value is not None:
        yield from str(value).splitlines()
