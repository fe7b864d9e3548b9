"""Blocks, outlines and tables, from what a reader yields to what the store gives back."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge import Filters, KnowledgeBase, UserError
from knowledge.documents import Block, Document, Table
from knowledge.storage.splitting import PASSAGE_BYTES, split_blocks
from knowledge.storage.writer import StoredSource, open_writer

FILLER = Block("Otters eat fish and frogs. " * 30, kind="paragraph")
LEAD_IN = Block("To reset the pump:", kind="paragraph")


def steps(count):
    return Block(
        "\n".join(f"{n}. Turn valve {n}.\n   Wait for it." for n in range(1, count + 1)), kind="list"
    )


def rows(table, *cells):
    return [Block("; ".join(row), kind="row", table=table, cells=row) for row in cells]


def store(directory, documents, name="a.csv"):
    with open_writer(directory) as writer:
        source = writer.sources().get(f"/{name}") or StoredSource(None, f"/{name}", name)
        writer.save_source(source)
        return writer.replace_part(source, documents)


def kinds(passages):
    return [[span.kind + "+" * span.continues for span in passage.layout] for passage in passages]


lines = st.lists(
    st.sampled_from(["word", "- item", "  more", "", "北京。" * 50, "A b c. " * 150]), max_size=25
)
any_block = st.tuples(
    st.sampled_from(["text", "paragraph", "list", "code", "definition", "row"]), lines, st.integers(0, 3)
)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(any_block, max_size=6))
def test_packing_keeps_every_word_its_kind_and_its_line(plan):
    file, blocks = [], []
    for kind, block_lines, gap in plan:
        blocks.append(Block("\n".join(block_lines), first_line=len(file) + 1, kind=kind))
        file += [*(block_lines or [""]), *[""] * gap]
    found = []
    for passage in split_blocks(blocks):
        assert 0 < len(passage.text.encode()) <= PASSAGE_BYTES
        for place, line in enumerate(passage.text.split("\n"), passage.first_line - 1):
            assert line.strip() in file[place]
        for kind, start, end, _ in passage.layout or [("text", 0, None, False)]:
            found += [(kind, character) for character in "".join(passage.text[start:end].split())]
    assert found == [(block.kind, character) for block in blocks for character in "".join(block.text.split())]


def test_a_lead_in_moves_to_its_list_and_a_definition_stays_whole():
    assert kinds(split_blocks([FILLER, LEAD_IN, steps(8)])) == [["paragraph"], ["paragraph", "list"]]
    definition = Block("--force\n" + "Overwrite it.\n\n" * 20, kind="definition")
    assert kinds(split_blocks([FILLER, definition])) == [["paragraph"], ["definition"]]


def test_a_long_list_is_cut_between_items_and_code_keeps_its_indentation():
    passages = list(split_blocks([FILLER, LEAD_IN, steps(60)]))
    assert kinds(passages) == [["paragraph"], ["paragraph", "list"], ["list+"], ["list+"]]
    assert all(passage.text.endswith("Wait for it.") for passage in passages[1:])
    code = list(split_blocks([Block("    turn(valve)\n" * 100, kind="code")]))
    assert [passage.text[:8] for passage in code] == ["    turn"] * 2


def test_a_hit_leads_to_its_document_outline_and_blocks(tmp_path):
    blocks = [
        Block("Welcome.", "p.1", kind="paragraph"),
        *(block._replace(location="p.2", heading="Care > Reset") for block in (FILLER, LEAD_IN, steps(8))),
        Block("Call us.", "p.2", "Help", kind="paragraph"),
    ]
    store(tmp_path, [Document(iter(blocks), "Pump", metadata={"author": "Ida"})], "pump.pdf")
    with KnowledgeBase(tmp_path) as base:
        passage = base.search("valve")[0].passage
        assert [passage.text[start:end] for _, start, end, _ in passage.blocks] == [
            LEAD_IN.text,
            steps(8).text,
        ]
        document = base.document_of(passage)
        assert (document.metadata, document.path) == ({"author": "Ida"}, "/pump.pdf")
        outline = [
            (section.heading, section.location, section.passage_count) for section in base.outline(document)
        ]
        assert outline == [("", "p.1", 1), ("Care > Reset", "p.2", 2), ("Help", "p.2", 1)]
        assert base.passages_of(document, 3)[2] == passage


def test_rows_spread_over_documents_are_one_typed_table(tmp_path):
    costs, inner = Table("Costs", ("Item", "Paid", "Day")), Table("", ("A", "B", "C"))
    blocks = rows(
        costs, ["Tea", "£1,200.50", "13/02/2026"], ["Jam. " * 400, "£3"], ["Total", "£1,203.50", ""]
    )
    blocks[1:1] = rows(inner, ["x", "99", "y"])
    store(tmp_path, [Document([block]) for block in blocks])
    with KnowledgeBase(tmp_path) as base:
        table, _ = base.tables()
        assert (table.name, table.row_count) == ("Costs", 3)
        assert [column.kind for column in table.types] == ["text", "number", "date"]
        assert base.query_table(table, "SELECT sum(v1) FROM rows WHERE NOT is_total") == [(1203.5,)]
        query = "SELECT passage, t1, v2 FROM rows WHERE casefold(t0) = ?"
        assert base.query_table(table, query, ["tea"]) == [(table.id, "£1,200.50", "2026-02-13")]
        assert base.table(base.search("jam")[-1].passage.table_id) == table
        assert base.tables(Filters(since="2020")) == []
        store(tmp_path, [Document([FILLER])])
        assert (base.tables(), base.query_table(table, "SELECT count(*) FROM rows")) == ([], [(0,)])


def test_a_query_cannot_write(tmp_path):
    store(tmp_path, [Document(rows(Table("", ("A", "B")), ["x", "1"]))])
    with KnowledgeBase(tmp_path) as base:
        with pytest.raises(UserError):
            base.query_table(base.tables()[0], "DELETE FROM passages")
        assert base.search("x")


def test_memory_does_not_grow_with_a_table(tmp_path):
    table, used = Table("", ("Name", "Size")), []

    def blocks():
        for n in range(8000):
            if n % 2000 == 1999:
                used.append(tracemalloc.get_traced_memory()[0])
            yield from rows(table, [f"n{n}", str(n)])

    tracemalloc.start()
    store(tmp_path, [Document(blocks())])
    tracemalloc.stop()
    assert used[3] < 1.2 * used[1]
