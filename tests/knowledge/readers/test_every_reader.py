"""What holds for every format that has a row in the benchmarks' table of samples."""

import itertools
import random

import pytest
from reader_robustness import outcomes
from reader_samples import SAMPLES, known_words, make_sections, read_blocks

from knowledge import readers
from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError


@pytest.mark.parametrize("extension", SAMPLES)
def test_known_words_and_figures_come_back_once_and_in_order(tmp_path, extension):
    path = tmp_path / f"sample{extension}"
    for seed in range(4):
        sections = make_sections(seed, 1 + 2 * seed)
        path.write_bytes(SAMPLES[extension].write(sections))
        blocks = list(read_blocks(path))
        found = []
        for heading, under in itertools.groupby(blocks, key=lambda block: block.heading):
            found += [heading.rpartition(" > ")[2], *(block.text for block in under)]
        assert known_words(found) == known_words([text for one in sections for text in one.texts()])
        assert {block.kind for block in blocks} >= set(SAMPLES[extension].kinds.split())


@pytest.mark.parametrize("extension", [".md", ".rst", ".adoc", ".txt", ".py"])
def test_every_word_is_cited_by_its_own_line(library, extension):
    content = SAMPLES[extension].write(make_sections(7, 4))
    library.ingest({f"a{extension}": content})
    lines = content.decode().split("\n")
    cited = [
        (word, passage.location_at(passage.text.index(word)))
        for passage in library.passages()
        for word in known_words([passage.text])
    ]
    assert len(cited) > 100
    assert [(word, line) for word, line in cited if word not in lines[int(line.split()[1]) - 1]] == []


@pytest.mark.parametrize("extension", SAMPLES)
def test_mutated_files_are_read_or_refused_with_their_cause(tmp_path, extension):
    assert {outcome for outcome, _ in outcomes(extension, 40, tmp_path)} <= {"read", "refused"}


def test_random_bytes_are_refused_in_every_new_format(library):
    noise = random.Random(2).randbytes(4000)
    names = [f"b.{kind}" for kind in ("adoc", "eml", "ipynb", "mbox", "rst", "rtf", "srt")]
    report = library.ingest({"a.txt": "Otters swim."} | dict.fromkeys(names, noise))
    assert sorted(note.source for note in report.failures) == [f"docs/{name}" for name in names]
    assert library.texts() == ["Otters swim."]


def test_a_version_belongs_to_one_reader(monkeypatch):
    before = [readers.reader_version(name) for name in ("a.MD", "a.txt")]
    monkeypatch.setitem(readers._BY_EXTENSION, ".md", readers.reader_for("a.md")._replace(version=99))
    assert readers.reader_version("a.MD") != before[0] and readers.reader_version("a.txt") == before[1]


def test_an_error_in_streamed_blocks_is_explained(tmp_path, monkeypatch):
    broken = Document(1 // zero for zero in [0])
    monkeypatch.setattr("knowledge.readers.text.read", lambda path, reading: iter([broken]))
    (document,) = readers.read_documents(tmp_path / "a.txt", ReadContext())
    with pytest.raises(UserError, match="is damaged"):
        list(document.blocks)
