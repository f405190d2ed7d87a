import sqlite3
from contextlib import closing

BRAZIL = "How many customers are in Brazil?"
PRICE = {
    "question": "What is the price of the Kettle?",
    "sql": "SELECT price FROM product WHERE title = 'Kettle'",
}
TEAPOT = "What is the price of the Teapot?"


def questions(client, **query):
    return [e["question"] for e in client.get("/api/examples", params=query).json()["examples"]]


def test_a_proposal_steers_nothing_until_it_is_confirmed(site):
    ana, bo, curator = site.person("ana"), site.person("bo"), site.person("cy", "curator")
    proposal = ana.post("/api/examples", json=PRICE | {"source": "confirmed"}).json()
    assert (proposal["source"], proposal["author"]) == ("proposed", "ana")
    assert (questions(ana), questions(bo)) == ([PRICE["question"], BRAZIL], [BRAZIL])
    assert bo.get("/api/suggestions").json() == [BRAZIL]
    assert bo.ask(TEAPOT).json()["origin"] != "reused"

    confirm = f"/api/examples/{proposal['id']}/confirm"
    assert curator.post(confirm, json=PRICE | {"sql": "SELECT 1"}).status_code == 409
    assert curator.post(confirm, json=PRICE).json()["source"] == "confirmed"
    answer = bo.ask(TEAPOT).json()
    assert (answer["origin"], answer["rows"]) == ("reused", [[18.5]])


def test_a_proposal_leaves_the_confirmed_example_in_force(site):
    site.person("ana").post("/api/examples", json={"question": BRAZIL, "sql": "SELECT 99"})
    assert site.ask(BRAZIL).json()["rows"] == [[2]]
    proposal, confirmed = site.get("/api/examples").json()["examples"]
    assert (proposal["replaces"], confirmed["replaces"]) == (confirmed["sql"], None)


def test_search_pages_and_edit(site):
    added = site.post("/api/examples", json=PRICE).json()
    assert questions(site, search="kettle") == [PRICE["question"]]
    assert questions(site, offset=1, limit=1) == [BRAZIL]
    path = f"/api/examples/{added['id']}"
    assert site.put(path, json=PRICE | {"sql": "SELECT cost FROM product"}).status_code == 422
    site.put(path, json=PRICE | {"question": "Kettle price?"})
    assert questions(site) == ["Kettle price?", BRAZIL]
    assert site.delete(f"/api/examples/{2**70}").status_code == 422


def test_undo_brings_back_even_an_example_that_the_schema_outgrew(site, store):
    added = site.post("/api/examples", json=PRICE).json()
    removed = site.delete(f"/api/examples/{added['id']}").json()
    assert questions(site) == [BRAZIL]
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("ALTER TABLE product RENAME price TO cost")
    restored = site.post("/api/examples/restore", json=removed).json()
    assert (restored["sql"], restored["author"]) == (PRICE["sql"], "owner")
    assert questions(site, show="flagged") == [PRICE["question"]]


def test_import_reports_rejected_rows_and_export_round_trips(site, serve, store):
    csv = "问题,SQL\n有多少商品？,SELECT COUNT(*) FROM product\n坏的,SELECT x FROM y\n"
    upload = {"params": {"name": "../示例.csv"}, "content": csv.encode("utf-8-sig")}
    report = site.post("/api/examples/import", **upload).json()
    assert report["added"] == 1
    assert [(row["place"], row["question"]) for row in report["rejected"]] == [("line 3", "坏的")]

    other = serve(store, library="other.sqlrecall")
    exported = site.get("/api/examples/export").content + b"\n" * 300_000  # past the usual limit
    other.post("/api/examples/import", params={"name": "all.jsonl"}, content=exported)
    assert set(questions(other)) == {BRAZIL, "有多少商品？"}


def test_the_schema_has_its_glossary_and_nothing_excluded(serve, store):
    site = serve(store, exclude="customer.email")
    note = site.post("/api/notes", json={"kind": "term", "subject": "units", "text": "quantity"})
    schema = site.get("/api/schema")
    assert [table["bare_name"] for table in schema.json()["tables"]] == [
        "customer",
        "product",
        "purchase",
    ]
    assert "email" not in schema.text
    assert schema.json()["notes"] == [note.json()]
    assert site.delete(f"/api/notes/{note.json()['id']}").json() == note.json()
    assert site.get("/api/schema").json()["notes"] == []


def test_an_empty_library_suggests_questions_from_the_schema(serve, store):
    suggestions = serve(store).get("/api/suggestions", params={"language": "zh"}).json()
    assert suggestions[0] == "customer 表有多少行？"


def test_a_member_sees_nothing_that_names_an_excluded_column(site, serve, store):
    note = {"kind": "description", "subject": "product.price", "text": "Private."}
    assert site.post("/api/notes", json=note).status_code == 201
    assert site.post("/api/examples", json=PRICE).status_code == 201
    owner = serve(store, exclude="product.price")
    ana = owner.person("ana")
    assert ana.get("/api/schema").json()["notes"] == []
    assert questions(ana) == ana.get("/api/suggestions").json() == [BRAZIL]
    assert questions(owner) == [PRICE["question"], BRAZIL]
    assert ana.get("/api/examples", params={"search": "price"}).json()["counts"]["all"] == 0
