import csv
import json
from pathlib import Path

import pytest

from knowledge import default_directory, ingest

BATCH = ("batch", "rows.jsonl", "-o", "out.jsonl")


def row(row_id, *texts, **more):
    roles = ["user", "assistant"] * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return json.dumps({"id": row_id, "messages": messages, **more})


def write_rows(*lines):
    Path("rows.jsonl").write_text("\n".join(lines) + "\n")


def records():
    return [json.loads(line) for line in Path("out.jsonl").read_text(encoding="utf-8").splitlines()]


def test_rows_keep_their_order_and_ids_and_share_no_history(groundchat, animals):
    write_rows(
        row("long", "otters " * 500), row(7, "recap"), row("long", "cows?", "Grass.", "recap", other=1)
    )
    result = groundchat(*BATCH)
    assert (result.returncode, result.stdout) == (0, "")
    assert [(record["id"], record["reply"]) for record in records()] == [
        ("long", "Otters eat fish."),
        (7, "You said: "),
        ("long", "You said: cows?"),
    ]


def test_a_bad_row_costs_only_itself(groundchat, animals):
    write_rows(row("a", "otters?"), "{oops", '{"text":null}', "", row("c", "crash"), row("d", "cows?"))
    for _ in ("first run", "nothing left to do"):
        result = groundchat(*BATCH)
        assert result.returncode == 3
        assert "Answered 2 of 5 rows" in result.stderr
    first, *failures, last = records()
    assert (first["reply"], last["reply"]) == ("Otters eat fish.", "Cows eat grass.")
    assert [(failure["id"], failure["line"]) for failure in failures] == [(2, 2), (3, 3), ("c", 5)]
    for failure, cause in zip(failures, ("not valid JSON", "no question", "fell over"), strict=True):
        assert cause in failure["error"]


def test_rows_that_bring_their_knowledge_need_no_knowledge_base(groundchat):
    write_rows(row("a", "bees?", knowledge=["Bees make honey."]))
    assert "demo" not in groundchat(*BATCH).stderr
    assert records()[0]["reply"] == "Bees make honey."


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_killed_run_resumes_without_loss_or_repeats(groundchat, animals, hang, suffix):
    questions = ["otters?", "cows\n?", "formula", "crash"] * 25
    questions[40] = "hang"
    write_rows(*(row(number - 3, question) for number, question in enumerate(questions)))
    output, clean = Path(f"out.{suffix}"), Path(f"clean.{suffix}")
    with groundchat.start("batch", "rows.jsonl", "-o", output) as process:
        try:
            hang.wait_until_reached()
            assert "Another batch" in groundchat("batch", "rows.jsonl", "-o", output, "--overwrite").stderr
        finally:
            process.kill()
    hang.end()
    with output.open("ab") as file:
        file.write('{"id": 37, "reply": "東'.encode()[:-1])

    result = groundchat("batch", "rows.jsonl", "-o", output)
    assert "already holds 40 of 100" in result.stderr
    assert "Answered 75 of 100" in result.stderr
    groundchat("batch", "rows.jsonl", "-o", clean)
    assert output.read_bytes() == clean.read_bytes()


def test_output_from_other_input_models_or_knowledge_is_kept_unless_told(groundchat, animals):
    def assert_refused(cause, *options):
        result = groundchat(*BATCH, *options)
        assert (result.returncode, records()) == (1, before)
        assert cause in result.stderr

    write_rows(row("a", "otters?"))
    groundchat(*BATCH)
    before = records()
    assert_refused("The models or settings changed", "--generator", "other")
    Path("bees.txt").write_text("Bees make honey.")
    ingest(["bees.txt"], default_directory())
    assert_refused("The knowledge base changed")
    write_rows(row("z", "cows?"), row("b", "bees?"))
    assert_refused("The input and the knowledge base changed")
    assert_refused("not for row 1", "--resume-anyway")

    write_rows(row("a", "cows?"), row("b", "bees?"))
    groundchat(*BATCH, "--resume-anyway")
    assert [record["reply"] for record in records()] == ["Otters eat fish.", "Bees make honey."]
    groundchat(*BATCH, "--overwrite")
    assert [record["reply"] for record in records()] == ["Cows eat grass.", "Bees make honey."]

    before = [{"edited": "by hand"}]
    Path("out.jsonl").write_text(json.dumps(before[0]) + "\n")
    assert_refused("not as batch wrote it")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "out.jsonl"], "--overwrite"),
        (["-o", "out.jsonl", "--resume-anyway"], "nothing says"),
        (["-o", "out.jsonl", "--overwrite"], "model is missing"),
        (["-o", "./rows.jsonl", "--overwrite"], "is the input"),
        (["-o", "out.xlsx"], ".jsonl or .csv"),
        (["-o", "typo/out.csv"], "no folder"),
    ],
)
def test_a_refusal_harms_no_file(groundchat, animals, monkeypatch, options, cause):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    write_rows(row("a", "otters?"))
    Path("out.jsonl").write_text("precious")
    result = groundchat("batch", "rows.jsonl", *options)
    assert result.returncode == 1
    assert cause in result.stderr
    assert Path("out.jsonl").read_text() == "precious"
    assert Path("rows.jsonl").read_text() == row("a", "otters?") + "\n"


def test_csv_cells_stay_text(groundchat, animals):
    write_rows(row("@id", '\t+formula, "Zoë"'), "{oops")
    groundchat("batch", "rows.jsonl", "-o", "out.CSV")
    assert Path("out.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,")
    with Path("out.CSV").open(encoding="utf-8-sig", newline="") as file:
        good, bad = csv.DictReader(file)
    assert (good["id"], good["question"]) == ("'@id", '\'+formula, "Zoë"')
    assert good["reply"] == good["quote"] == "'=SUM(A1) is a formula."
    assert (good["source"], good["location"], bad["line"]) == ("animals.jsonl", "line 3", "2")
