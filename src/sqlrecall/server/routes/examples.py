"""The library of examples. Anyone may read and propose; only a curator changes it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from sqlrecall.answer import Answer
from sqlrecall.curation.conflicts import conflict_over, version_read
from sqlrecall.curation.formats import MAX_FILE_BYTES
from sqlrecall.server import shapes
from sqlrecall.server.access import Anyone, Curator, TheDesk
from sqlrecall.server.desk import Desk
from sqlrecall.server.people import Person
from sqlrecall.server.suggestions import Language, suggest_questions
from sqlrecall.types import Example, Version

Shelf = Literal["all", "confirmed", "proposed", "generated", "flagged"]
FILE_BODY = {"required": True, "content": {"application/octet-stream": {}}}

router = APIRouter(tags=["examples"])


@router.get("/examples")
def list_examples(
    person: Anyone,
    desk: TheDesk,
    search: Annotated[str, Query(max_length=500)] = "",
    show: Shelf = "all",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> shapes.ExamplePage:
    """Newest first. A member sees no proposals but their own, and nothing excluded."""
    shelves: dict[str, list[Example]] = {shelf: [] for shelf in get_args(Shelf)}
    for example in reversed(desk.examples(person, search)):
        for shelf in ("all", example.source, *(["flagged"] if example.flag else [])):
            shelves[shelf].append(example)
    counts = {shelf: len(examples) for shelf, examples in shelves.items()}
    page = shelves[show][offset : offset + limit]
    listed = {example.id: shapes.ListedExample.model_validate(example) for example in page}
    for example in page:
        listed[example.id].out_of_use = not desk.assistant.may_show(example)
    for id, displaced in desk.assistant.examples.displaced_by(page).items():
        if person.curates or desk.assistant.may_show(displaced):
            listed[id].replaces = displaced.sql
    return shapes.ExamplePage(examples=list(listed.values()), counts=counts)


@router.post("/examples", status_code=201)
def add_example(body: shapes.Pair, person: Anyone, desk: TheDesk) -> shapes.SavedExample:
    """Save an example. A member's waits for review as a proposal."""
    assistant = desk.assistant
    reused = assistant.reusable(body.question) if person.curates else None
    before = {example.id: example.sql for example in assistant.examples}
    example = desk.save(person, body.question, body.sql)
    saved = _with_correction(desk, example, reused)
    if before.get(example.id, example.sql) != example.sql:
        saved.replaced = before[example.id]
    return saved


@router.put("/examples/{id:int}", response_model=shapes.Example)
def edit_example(id: int, body: shapes.Edit, person: Curator, desk: TheDesk) -> Example:
    examples = desk.assistant.examples
    version = body.version
    if version is None:
        version = version_read(examples.versions(id), body.question, body.sql)
    example = examples.edit(id, body.question, body.sql, version=version, by=person.name)
    return _recorded(desk, person, "edit", example)


@router.post("/examples/{id:int}/confirm")
def confirm_example(
    id: int, body: shapes.Pair, person: Curator, desk: TheDesk
) -> shapes.SavedExample:
    """Vouch for an example. The body is what was reviewed, in case its author has changed it."""
    examples = desk.assistant.examples
    stored = examples.get(id)
    if (stored.question, stored.sql) != (body.question, body.sql):
        raise conflict_over(stored)
    reused = desk.assistant.reusable(stored.question) if stored.source == "proposed" else None
    example = examples.confirm(id, version=stored.version, by=person.name)
    return _with_correction(desk, _recorded(desk, person, "confirm", example), reused)


@router.delete("/examples/{id:int}", response_model=shapes.Example)
def remove_example(id: int, person: Curator, desk: TheDesk, version: int | None = None) -> Example:
    """Returns the example, which can be sent to /examples/restore."""
    example = desk.assistant.examples.remove(id, version=version, by=person.name)
    return _recorded(desk, person, "remove", example)


@router.get("/examples/{id:int}/versions", response_model=list[shapes.ExampleVersion])
def example_versions(id: int, _: Curator, desk: TheDesk) -> list[Version[Example]]:
    """Oldest first."""
    return desk.assistant.examples.versions(id)


@router.get("/examples/removed", response_model=list[shapes.ExampleVersion])
def removed_examples(
    _: Curator, desk: TheDesk, limit: Annotated[int, Query(ge=1)] = 200
) -> list[Version[Example]]:
    """Newest first."""
    return desk.assistant.examples.removed()[:limit]


@router.post("/examples/{id:int}/revert", response_model=shapes.Example)
def revert_example(id: int, body: shapes.Revert, person: Curator, desk: TheDesk) -> Example:
    """Put an earlier version back, even of an example that was removed."""
    example = desk.assistant.examples.revert(id, body.to, by=person.name)
    return _recorded(desk, person, "restore", example)


@router.post("/examples/restore", response_model=shapes.Example)
def restore_example(body: shapes.Restore, person: Curator, desk: TheDesk) -> Example:
    """Undo a removal, even of an example that no longer passes its check."""
    fields = body.model_dump()
    fields["dialect"] = body.dialect or desk.assistant.database.dialect
    example = desk.assistant.examples.restore(Example(**fields), by=person.name)
    return _recorded(desk, person, "restore", example)


@router.post(
    "/examples/import", max_body_size=MAX_FILE_BYTES, openapi_extra={"requestBody": FILE_BODY}
)
async def import_examples(
    request: Request,
    person: Curator,
    desk: TheDesk,
    name: Annotated[shapes.Text, Query(max_length=255, description="The file's own name.")],
    dry_run: bool = False,
    overwrite: Annotated[bool, Query(description="Also take what was since changed.")] = False,
) -> shapes.Imported:
    """Import the file in the body, in any format that `sqlrecall examples import` reads."""
    suffix = name.rpartition(".")[2]
    with TemporaryDirectory() as folder:
        path = Path(folder, f"upload.{suffix[:10]}" if suffix.isalnum() else "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return await run_in_threadpool(_import, desk, person, path, name, dry_run, overwrite)


@router.get(
    "/examples/export", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
)
def export_examples(
    person: Curator, desk: TheDesk, format: Literal["jsonl", "csv", "yaml"] = "jsonl"
) -> Response:
    """The whole library for this database, with its notes and proposals."""
    text = desk.assistant.examples.export(format=format)
    desk.record(person, "export")
    headers = {"Content-Disposition": f'attachment; filename="examples.{format}"'}
    return Response(text, headers=headers, media_type="text/plain")


@router.get("/suggestions")
def suggestions(_: Anyone, desk: TheDesk, language: Language = "en") -> list[str]:
    """A few first questions."""
    return suggest_questions(desk.assistant, language)


def _import(
    desk: Desk, person: Person, path: Path, name: str, dry_run: bool, overwrite: bool
) -> shapes.Imported:
    report = desk.assistant.examples.import_file(
        path, name=name, dry_run=dry_run, overwrite=overwrite, by=person.name
    )
    if not dry_run:
        outcome = f"{len(report.added) + len(report.notes)} added, {len(report.changed)} changed"
        desk.record(person, "import", name, outcome=outcome)
    counted = ("added", "notes", "changed", "unchanged", "replaced", "flagged")
    counts = {part: len(getattr(report, part)) for part in counted}
    rows = {part: getattr(report, part) for part in ("outdated", "skipped", "rejected")}
    return shapes.Imported.model_validate(counts | rows | {"changes": report.changed})


def _with_correction(desk: Desk, example: Example, reused: Answer | None) -> shapes.SavedExample:
    saved = shapes.SavedExample.model_validate(example)
    if correction := desk.assistant.examples.correction(reused, example.sql):
        saved.correction = shapes.Correction.model_validate(correction)
    return saved


def _recorded(desk: Desk, person: Person, action: str, example: Example) -> Example:
    desk.record(person, action, example.question, example.sql)
    return example
