import subprocess
import sys
from dataclasses import fields
from importlib.metadata import version
from inspect import signature
from pathlib import Path

import pytest
from typer.testing import CliRunner

import cli
from pipeline.apps import extras
from pipeline.apps.options import training_options
from pipeline.apps.output import json_line, printable
from pipeline.training.options import TrainingOptions


@pytest.mark.parametrize("arguments", [["--help"], ["ingest", "animals.jsonl"], ["search", "otters"]])
def test_light_commands_import_no_model_library(groundchat, animals, arguments):
    command = [sys.executable, "-X", "importtime", cli.__file__, *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {
        "torch",
        "transformers",
        "onnxruntime",
        "prompt_toolkit",
        "openai",
        "fastapi",
        "ray",
    }


def test_version():
    assert CliRunner().invoke(cli.app, ["--version"]).stdout == f"groundchat {version('groundchat')}\n"


def test_shell_completion(groundchat, monkeypatch):
    monkeypatch.setenv("_GROUNDCHAT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "groundchat ask --gen")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert groundchat().stdout.split() == ["--generator"]


def test_variables_set_options_and_options_win(command, monkeypatch):
    Path("bees.txt").write_text("Bees make honey.")
    for name, value in {
        "KB": "hive",
        "GENERATOR": "big",
        "SELECTOR": "small",
        "VERIFY": "0",
        "TODAY": "2026-03-01",
    }.items():
        monkeypatch.setenv(f"GROUNDCHAT_{name}", value)
    command("ingest", "bees.txt")
    result = command("ask", "settings", "--selector", "other")
    for setting in (
        "generator='big'",
        "selector='other'",
        "verify=False",
        "use_knowledge=True",
        "date(2026, 3, 1)",
    ):
        assert setting in result.stdout
    assert Path("hive").is_dir()
    assert result.stderr == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ["search", "otters", "-k", "0"],
        ["ask", "otters", "--since", "01/02/2024"],
        ["batch", "in.txt", "-o", "out.csv", "--overwrite", "--resume-anyway"],
        ["batch", "in.txt", "-o", "out.csv", "--ray-address", "auto"],
        ["ask", "otters", "--today", "2025-13-01"],
        ["serve", "--port", "70000"],
        ["train", "generator", "--data", "rows", "--out", "model", "--max-steps", "0"],
    ],
)
def test_bad_options_are_usage_errors(arguments):
    assert CliRunner().invoke(cli.app, arguments).exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [(["serve"], "serve"), (["batch", "in", "-o", "out", "--workers", "2", "--ray-address", "auto"], "ray")],
)
def test_a_missing_extra_is_named_with_its_fix(monkeypatch, arguments, extra):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    result = CliRunner().invoke(cli.app, arguments)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, f"pip install '.[{extra}]'" in line) == (1, True)


def test_train_has_an_option_for_every_training_setting():
    options = {name.replace("knowledge", "use_knowledge") for name in signature(training_options).parameters}
    assert options == {field.name for field in fields(TrainingOptions)}


def test_a_system_error_is_one_line(command, groundchat_home):
    (groundchat_home / "conversations").touch()
    result = command("chat", "--name", "trip")
    assert (result.returncode, result.stderr) == (
        1,
        f"error: {groundchat_home / 'conversations'}: File exists\n",
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[1;31mb\x9b2Jc\x1bcd", "abcd"),
        ("a\x1b]52;c;aGk=\x07b\x1b]8;;link\x1b\\c", "abc"),
        ("a\x1b]never closed", "anever closed"),
        ("a\rb\r\nc\x08\x00\td", "a\nb\nc\td"),
        ("gpj.\u202eexe\u2066\udc80", "gpj.exe"),
        ("Zoë 東京 👩\u200d🔬 [red]", "Zoë 東京 👩\u200d🔬 [red]"),
    ],
)
def test_printable(text, shown):
    assert printable(text) == shown


def test_json_escapes_what_a_terminal_would_act_on():
    assert json_line({"text": "é\x1b\x9b\u202e\u2028"}) == r'{"text": "é\u001b\u009b\u202e\u2028"}'
