import csv
import json
import re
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


def test_rows_keep_their_order_and_ids_and_share_no_history(command, animals):
    write_rows(
        row("long", "otters " * 500), row(7, "recap"), row("long", "cows?", "Grass.", "recap", other=1)
    )
    result = command(*BATCH)
    assert (result.returncode, result.stdout) == (0, "")
    assert [(record["id"], record["reply"]) for record in records()] == [
        ("long", "Otters eat fish."),
        (7, "You said: "),
        ("long", "You said: cows?"),
    ]


def test_a_bad_row_costs_only_itself(command, animals):
    write_rows(row("a", "otters?"), "{oops", '{"text":null}', "", row("c", "crash"), row("d", "cows?"))
    for _ in ("first run", "the row that crashed is tried again"):
        result = command(*BATCH)
        assert result.returncode == 3
        assert "Answered 2 of 5 rows" in result.stderr
    first, *failures, last = records()
    assert (first["reply"], last["reply"]) == ("Otters eat fish.", "Cows eat grass.")
    assert [(failure["id"], failure["line"]) for failure in failures] == [(2, 2), (3, 3), ("c", 5)]
    for failure, cause in zip(failures, ("not valid JSON", "no question", "fell over"), strict=True):
        assert cause in failure["error"]


def test_rows_that_bring_their_knowledge_need_no_knowledge_base(command):
    write_rows(row("a", "bees?", knowledge=["Bees make honey."]))
    assert "demo" not in command(*BATCH).stderr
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
    untimed = [re.sub(rb'"timings_ms": {.*?}', b"", path.read_bytes()) for path in (output, clean)]
    assert untimed[0] == untimed[1]


def test_output_from_other_input_models_or_knowledge_is_kept_unless_told(command, animals):
    def assert_refused(cause, *options):
        result = command(*BATCH, *options)
        assert (result.returncode, records()) == (1, before)
        assert cause in result.stderr

    write_rows(row("a", "otters?"))
    command(*BATCH)
    before = records()
    assert_refused("The models or settings changed", "--generator", "other")
    Path("bees.txt").write_text("Bees make honey.")
    ingest(["bees.txt"], default_directory())
    assert_refused("The knowledge base changed")
    write_rows(row("z", "cows?"), row("b", "bees?"))
    assert_refused("The input and the knowledge base changed")
    assert_refused("not for row 1", "--resume-anyway")

    write_rows(row("a", "cows?"), row("b", "bees?"))
    command(*BATCH, "--resume-anyway")
    assert [record["reply"] for record in records()] == ["Otters eat fish.", "Bees make honey."]
    command(*BATCH, "--overwrite")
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
def test_a_refusal_harms_no_file(command, animals, monkeypatch, options, cause):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    write_rows(row("a", "otters?"))
    Path("out.jsonl").write_text("precious")
    result = command("batch", "rows.jsonl", *options)
    assert result.returncode == 1
    assert cause in result.stderr
    assert Path("out.jsonl").read_text() == "precious"
    assert Path("rows.jsonl").read_text() == row("a", "otters?") + "\n"


def test_csv_cells_stay_text(command, animals):
    write_rows(
        row("@id", '\t+formula, "Zoë"'), "{oops", row(3, "total"), row(4, "steps"), row(5, "vaguely otters")
    )
    command("batch", "rows.jsonl", "-o", "out.CSV")
    assert Path("out.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,")
    with Path("out.CSV").open(encoding="utf-8-sig", newline="") as file:
        good, bad, total, steps, refusal = csv.DictReader(file)
    assert (good["id"], good["question"]) == ("'@id", '\'+formula, "Zoë"')
    assert good["reply"] == good["quote"] == "'=SUM(A1) is a formula."
    assert (good["source"], good["location"], bad["line"]) == ("animals.jsonl", "line 3", "2")
    assert total["reply"].startswith("'-12.50") and total["mode"] == "computed"
    assert "`routerctl reset" in steps["reply"] and steps["source"] == "router.md | commands.md"
    assert (refusal["quote"], refusal["nearest"]) == ("", "animals.jsonl line 1")


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_resuming_retries_the_rows_that_failed_for_a_passing_reason(command, animals, monkeypatch, suffix):
    outage, output = Path("outage"), Path(f"out.{suffix}")
    monkeypatch.setenv("SCRIPTED_OUTAGE", str(outage))
    write_rows(
        row("a", "flaky cows"), row("b", "otters?"), "{oops", row("d", "flaky otters"), row("e", "cows?")
    )
    outage.touch()
    assert "Answered 2 of 5" in command("batch", "rows.jsonl", "-o", output).stderr
    before = output.read_bytes().splitlines(keepends=True)
    output.write_bytes(b"".join(before[:-1]))
    outage.unlink()
    result = command("batch", "rows.jsonl", "-o", output)
    assert "retrying 2 that failed" in result.stderr and "Answered 4 of 5" in result.stderr
    cows, kept, malformed, otters, last = output.read_bytes().splitlines(keepends=True)[-5:]
    assert [kept, malformed] == before[-4:-2]
    assert b"Cows eat" in cows and b"Otters eat" in otters and b"Cows eat" in last
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")  # nothing is left that needs them
    assert command("batch", "rows.jsonl", "-o", output).returncode == 3


def test_filters_hold_for_their_row_alone(command, animals, tmp_path):
    for name, text in {"a/menu.txt": "Ants eat sugar.", "b/menu.txt": "Bees eat pollen."}.items():
        (path := tmp_path / "far" / name).parent.mkdir(parents=True)
        path.write_text(text)
    ingest([tmp_path / "far"], default_directory())
    cases = [
        ({"source": "a/menu.txt"}, "sugar"),
        ({"source": ["b/menu.txt"]}, "pollen"),
        ({"since": 2025, "until": "2025-03"}, "fish"),
        (None, "grass"),
        ({"source": "c/menu.txt"}, "Nothing in the knowledge base comes from c/menu.txt"),
        ({"source": []}, "at least one"),
        ({"source": 7}, "must be a path"),
        ({"sauce": "a"}, 'unknown key "sauce"'),
        ({"since": "01/02/2024"}, "not a clear date"),
        ({"since": "2025", "until": "2024"}, "swap them"),
        ("a/menu.txt", "must be an object"),
    ]
    write_rows(*(row(n, "Who eats grass?", filters=filters) for n, (filters, _) in enumerate(cases)))
    command(*BATCH)
    for record, (_, words) in zip(records(), cases, strict=True):
        assert words in record.get("reply", record.get("error"))


def test_a_cell_holds_filters_and_those_of_the_command_fill_the_rest(command, animals):
    Path("rows.csv").write_text('question,filters\nWho eats grass?,"{""source"": ""animals.jsonl""}"\n')
    command("batch", "rows.csv", "-o", "out.jsonl", "--since", "2025")
    assert records()[0]["reply"] == "Otters eat fish."
