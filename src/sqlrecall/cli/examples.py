"""sqlrecall examples: add, look through, review and check."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sqlrecall.cli import present
from sqlrecall.cli.examples_files import export, import_
from sqlrecall.cli.options import Format, open_assistant, with_settings
from sqlrecall.curation.report import counted
from sqlrecall.errors import InputError, QueryError
from sqlrecall.settings import Settings
from sqlrecall.types import Example, Source

if TYPE_CHECKING:
    from sqlrecall.assistant import Assistant
    from sqlrecall.curation.examples import Examples

app = typer.Typer(help="Manage the library's examples.", no_args_is_help=True)

Ids = Annotated[list[int] | None, typer.Argument(help="As `examples list` shows them.")]
_FIELDS = ("id", "question", "sql", "source", "flag", "author")


@app.command()
@with_settings
def add(
    settings: Settings,
    question: Annotated[str, typer.Argument(help="The question, as a person would ask it.")],
    sql: Annotated[str, typer.Argument(help="The query that answers it.")],
    author: Annotated[str | None, typer.Option(help="Who vouches for it.")] = None,
) -> None:
    """Check an example and add it. The same question again replaces its SQL."""
    with open_assistant(settings) as assistant:
        example = assistant.examples.add(question, sql, author=author)
    present.say(f"Saved example {example.id}.")


@app.command("list")
@with_settings
def list_(
    settings: Settings,
    search: Annotated[str | None, typer.Argument(help="Words of the question or SQL.")] = None,
    source: Annotated[Source | None, typer.Option(help="Only those of this source.")] = None,
    flagged: Annotated[bool, typer.Option("--flagged", help="Only flagged ones.")] = False,
    format: Format = "table",
) -> None:
    """List this database's examples."""
    with open_assistant(settings) as assistant:
        found = [e for e in assistant.examples.list(search, source) if e.flag or not flagged]
    if format == "table":
        _show(found)
        present.tell(f"{counted(len(found), 'example')} for '{assistant.database.name}'.")
    else:
        present.records(found, _FIELDS, format)


@app.command()
@with_settings
def edit(
    settings: Settings,
    id: Annotated[int, typer.Argument(help="As `examples list` shows it.")],
    question: Annotated[str | None, typer.Option(help="The new question.")] = None,
    sql: Annotated[str | None, typer.Option(help="The new query.")] = None,
) -> None:
    """Change an example's question or SQL."""
    if question is None and sql is None:
        raise InputError("Give --question, --sql or both.")
    with open_assistant(settings) as assistant:
        _show([assistant.examples.edit(id, question, sql)])


@app.command()
@with_settings
def remove(
    settings: Settings,
    ids: Ids = None,
    source: Annotated[
        Literal["generated", "proposed"] | None, typer.Option(help="All of this source.")
    ] = None,
) -> None:
    """Remove examples, and print them so that a slip can be undone."""
    if bool(ids) == bool(source):
        raise InputError("Give the examples' ids, or --source.")
    with open_assistant(settings) as assistant:
        examples = assistant.examples
        removed = examples.remove_many(ids or [e.id for e in examples.list(source=source)])
    _show(removed)
    present.tell(f"Removed {counted(len(removed), 'example')}.")


@app.command()
@with_settings
def confirm(
    settings: Settings,
    ids: Ids = None,
    flagged: Annotated[
        bool, typer.Option("--flagged", help="All that were confirmed and are now flagged.")
    ] = False,
) -> None:
    """Vouch for proposed, generated or flagged examples, so that they are reused."""
    if bool(ids) == flagged:
        raise InputError("Give the examples' ids, or --flagged.")
    with open_assistant(settings) as assistant:
        examples = assistant.examples
        named = [examples.get(id) for id in dict.fromkeys(ids or ())]
        failures = 0
        for example in named or [e for e in examples.list(source="confirmed") if e.flag]:
            try:
                _confirm(examples, example)
            except QueryError as error:
                present.tell(f"Example {example.id} fails its check: {error}", "red")
                failures += 1
    if failures:
        raise typer.Exit(1)


@app.command()
@with_settings
def review(settings: Settings) -> None:
    """Go through the proposed and flagged examples, one at a time."""
    with open_assistant(settings) as assistant:
        examples = assistant.examples
        waiting = [example for example in examples if example.source == "proposed" or example.flag]
        present.tell(f"{counted(len(waiting), 'example')} to review.")
        for example in waiting:
            if not _review(examples, example):
                break


@app.command()
@with_settings
def check(settings: Settings) -> None:
    """Check every example against the schema as it is now. Fails if any is flagged."""
    with open_assistant(settings) as assistant, present.progress("Checking") as update:
        flagged = assistant.examples.check(update)
        total = len(assistant.examples)
    _show(flagged)
    present.say(f"Checked {counted(total, 'example')}: {len(flagged) or 'none'} flagged.")
    if flagged:
        present.tell("Flagged examples are not reused. Go through them with: examples review")
        raise typer.Exit(1)


app.command("import")(import_)
app.command()(export)


@app.command()
@with_settings
def generate(
    settings: Settings,
    count: Annotated[int | None, typer.Option(help="At most; by default 60 a table.")] = None,
) -> None:
    """Write examples from the schema, keys and values, and keep those that run."""
    with open_assistant(settings) as assistant:
        generate_and_report(assistant, count)


def generate_and_report(assistant: "Assistant", count: int | None = None) -> None:
    with present.progress("Generating") as update:
        report = assistant.examples.generate(count, update)
    present.say(f"Generated {counted(len(report.added), 'example')}.")
    if report.rejected:
        first = report.rejected[0].reason
        present.tell(f"Left out {len(report.rejected):,} that did not run. The first: {first}")
    if len(assistant.database.catalog.tables) > 1 and not assistant.knowledge.graph().keys:
        present.tell(
            "No joins are known. Run `sqlrecall notes propose-joins`, and then generate again."
        )


def _confirm(examples: "Examples", example: Example) -> None:
    displaced = examples.displaced_by([example]).get(example.id)
    present.say(f"Confirmed example {examples.confirm(example.id).id}.")
    if displaced:
        present.say("It replaces:")
        _show([displaced])


def _show(examples: list[Example]) -> None:
    # Not a table: SQL is long, and a library may have a hundred thousand rows.
    lines = []
    for example in examples:
        marks: list[str] = [example.source] if example.source != "confirmed" else []
        marks += [f"by {example.author}"] if example.author else []
        lines.append(f"{example.id:>5}  {example.question}" + "".join(f"  [{m}]" for m in marks))
        details = example.sql.splitlines() + ([f"! {example.flag}"] if example.flag else [])
        lines += [f"{'':7}{line}" for line in details]
    if lines:
        present.write(present.printable("\n".join(lines)))


def _review(examples: "Examples", example: Example) -> bool:
    """Whether to go on to the next."""
    while True:
        _show([example])
        for displaced in examples.displaced_by([example]).values():
            present.say("Confirming it replaces:", "yellow")
            _show([displaced])
        choice = typer.prompt("confirm, question, sql, remove, next or exit", "next", err=True)
        try:
            match choice.strip().lower()[:1]:
                case "c":
                    examples.confirm(example.id)
                    return True
                case "q":
                    example = examples.edit(example.id, question=typer.prompt("Question", err=True))
                case "s":
                    example = examples.edit(example.id, sql=typer.prompt("SQL", err=True))
                case "r":
                    examples.remove(example.id)
                    return True
                case "n" | "e" as key:
                    return key == "n"
        except (InputError, QueryError) as error:
            present.tell(str(error), "red")
