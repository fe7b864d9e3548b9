"""Train the survey's models for the same time each, and compare them.

    python benchmarks/compare_models.py generation --data cmu_dog --out runs/cmu_dog
    python benchmarks/compare_models.py retrieval --data sgd --out runs/sgd

Each model's checkpoint and scores stay in --out. A later call does only what is missing, and its table
covers every model scored so far.
"""

import argparse
import json
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from rank_bm25 import BM25Okapi

from knowledge.errors import UserError
from knowledge.search.analysis import terms
from pipeline.baselines.checkpoint import Baseline, load_checkpoint
from pipeline.baselines.decoding import generate, reply_losses
from pipeline.baselines.generator import DECODING
from pipeline.baselines.inputs import Dialogue
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER, GENERATIVE
from pipeline.baselines.ranking import dual_encoder_scores, ranker_scores, reply_vectors
from pipeline.baselines.training import ngrams
from pipeline.baselines.training.generative import batch_order, collate_examples, make_examples
from pipeline.baselines.training.preparation import dialogue_of, prepare_baseline, sample_rows
from pipeline.evaluation.dialogue_metrics import bleu, distinct, mean_f1
from pipeline.training.datasets import Splits, read_dataset
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import RECIPES
from pipeline.training.rows import Row, hold_out
from pipeline.training.trainer import METRICS_FILE, training_precision

Scores = dict[str, Any]

AS_PUBLISHED = "itdd-as-published"  # trained on teacher-forced drafts
NO_KNOWLEDGE = "-no-knowledge"  # may follow any generative model's name
MODELS = {"generation": [*GENERATIVE, AS_PUBLISHED], "retrieval": [DUAL_ENCODER, BERT_RANKER]}
TEST_ROWS = {"generation": 1000, "retrieval": 300}
POOL = 100
BATCH_SIZE = 50
COLUMNS = {
    "perplexity": ("Perplexity", "{:.1f}"),
    "bleu": ("BLEU", "{:.2f}"),
    "f1": ("F1", "{:.1%}"),
    "distinct_1": ("Distinct-1", "{:.3f}"),
    "distinct_2": ("Distinct-2", "{:.3f}"),
    "recall": (f"Recall@1 of {POOL}", "{:.1%}"),
    "error": ("Standard error", "{:.1%}"),
    "parameters": ("Parameters", "{:,}"),
    "speed": ("Training tokens/s", "{:,.0f}"),
    "steps": ("Steps", "{:,}"),
}


@torch.no_grad()
def score_generation(baseline: Baseline, rows: list[Row]) -> Scores:
    pairs = sorted(
        zip(make_examples(baseline, rows), rows, strict=True), key=lambda pair: batch_order(pair[0])
    )
    ways = {"perplexity": False} | ({"leaked_perplexity": True} if baseline.name == "itdd" else {})
    losses, said = dict.fromkeys(ways, 0.0), []
    for first in range(0, len(pairs), BATCH_SIZE):
        batch = collate_examples([example for example, _ in pairs[first : first + BATCH_SIZE]])
        context, replies = baseline.place(batch["context"]), batch["replies"].to(baseline.device)
        for way, teacher_forced in ways.items():
            losses[way] += reply_losses(baseline.model, context, replies, teacher_forced)[-1].item()
        said += [baseline.inputs.text_of(each.tokens) for each in generate(baseline.model, context, DECODING)]
    tokens, references = sum(len(example.reply) for example, _ in pairs), [row.reply for _, row in pairs]
    return {way: math.exp(loss / tokens) for way, loss in losses.items()} | {
        "bleu": bleu(said, references),
        "f1": mean_f1(said, references),
        "distinct_1": distinct(said, 1),
        "distinct_2": distinct(said, 2),
    }


def score_ngrams(name: str, training: list[Row], rows: list[Row], options: TrainingOptions) -> Scores:
    inputs = prepare_baseline("transformer", training, options).inputs  # for the models' own tokenizer
    seen, unseen = ([inputs.reply(row.reply) for row in part] for part in (training, rows))
    count = ngrams.unigram_model if name == "unigram" else ngrams.bigram_model
    return {"perplexity": ngrams.perplexity(count(seen, inputs.tokenizer.get_vocab_size()), unseen)}


def recall(rows: list[Row], score: Callable[[Dialogue], Any]) -> Scores:
    """Each row ranks the replies of its pool of rows. A tie, or a second copy of its reply, is a miss."""
    hits = []
    for first in range(0, len(rows) - POOL + 1, POOL):
        replies = tuple(row.reply for row in rows[first : first + POOL])
        for own, row in enumerate(rows[first : first + POOL]):
            scores = torch.as_tensor(score(dialogue_of(row, replies)))
            hits.append(int((scores >= scores[own]).sum()) == 1 and replies.count(row.reply) == 1)
    share = sum(hits) / len(hits)
    return {"recall": share, "error": math.sqrt(share * (1 - share) / len(hits))}


def score_retrieval(baseline: Baseline, rows: list[Row]) -> Scores:
    if baseline.name == DUAL_ENCODER:
        vectors = cache(partial(reply_vectors, baseline))
        return recall(rows, lambda each: dual_encoder_scores(baseline, each, vectors(each.candidates)))
    with torch.autocast(baseline.device.type, torch.bfloat16, enabled=training_precision() == "bf16"):
        return recall(rows, partial(ranker_scores, baseline))


def score_bm25(utterances: int, test: list[Row], rows: list[Row]) -> Scores:
    """The query is the last utterances. Term statistics come from all the test replies."""
    numbers = {reply: number for number, reply in enumerate(dict.fromkeys(row.reply for row in test))}
    ranker = BM25Okapi([terms(reply) for reply in numbers])

    def score(dialogue: Dialogue) -> Any:
        query = terms(" ".join(text for text, _ in dialogue.utterances(utterances)))
        return ranker.get_batch_scores(query, [numbers[reply] for reply in dialogue.candidates])

    return recall(rows, score)


def train_and_score(
    name: str, splits: Splits, rows: list[Row], out: Path, options: TrainingOptions
) -> Scores:
    variant = name.removesuffix(NO_KNOWLEDGE)
    model = "itdd" if variant == AS_PUBLISHED else variant
    options = replace(options, use_knowledge=variant == name, teacher_forced_draft=variant == AS_PUBLISHED)
    RECIPES[model](splits.training, splits.validation, out / name, options)
    baseline = load_checkpoint(out / name)
    baseline.model.to("cuda" if torch.cuda.is_available() else "cpu")
    log = [json.loads(line) for line in (out / name / METRICS_FILE).read_text().splitlines()]
    return (score_generation if model in GENERATIVE else score_retrieval)(baseline, rows) | {
        "parameters": sum(weight.numel() for weight in baseline.model.parameters()),
        "speed": log[-1]["tokens"] / max(log[-1]["seconds"], 0.1),
        "steps": log[-1]["step"],
        "curve": [(line["seconds"] / 60, line["validation_loss"]) for line in log],
    }


def table_rows(results: dict[str, Scores]) -> dict[str, Scores]:
    rows = {}
    for name, scores in results.items():
        if "leaked_perplexity" in scores:
            rows[f"{name}, free draft"] = scores
            rows[f"{name}, teacher-forced draft (leaks)"] = {"perplexity": scores["leaked_perplexity"]}
        else:
            rows[name] = scores
    return rows


def markdown(rows: dict[str, Scores]) -> str:
    columns = {key: column for key, column in COLUMNS.items() if any(key in row for row in rows.values())}
    lines = [["Model", *(title for title, _ in columns.values())], ["---", *["---:"] * len(columns)]]
    for name, row in rows.items():
        lines.append(
            [name, *(form.format(row[key]) if key in row else "" for key, (_, form) in columns.items())]
        )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def plot(results: dict[str, Scores], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    learning, final = figure.subplots(1, 2)
    colours = {}
    for name, scores in results.items():
        if "curve" in scores:
            minutes, losses = zip(*scores["curve"], strict=True)
            colours[name] = learning.plot(minutes, list(map(math.exp, losses)), marker=".")[0].get_color()
    learning.set(xlabel="minutes of training", ylabel="validation perplexity", yscale="log")
    rows = sorted(table_rows(results).items(), key=lambda item: -item[1]["perplexity"])
    bars = final.barh(
        [name for name, _ in rows],
        [scores["perplexity"] for _, scores in rows],
        color=[colours.get(name.partition(",")[0], "lightgrey") for name, _ in rows],
    )
    final.bar_label(bars, fmt="%.1f", padding=2)
    final.set(xlabel="test perplexity (lower is better)", xscale="log", xmargin=0.15)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def check_same_settings(out: Path, settings: Scores) -> None:
    """Scores from separate calls share a table, so they must share a budget."""
    path = out / "settings.json"
    if path.exists() and (earlier := json.loads(path.read_text())) != settings:
        raise UserError(f"{out} was run with {earlier}; repeat those settings or change --out")
    out.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def compare(
    task: str, data: Path, out: Path, models: Sequence[str], options: TrainingOptions, size: int
) -> str:
    known = MODELS[task] + [name + NO_KNOWLEDGE for name in MODELS[task] if task == "generation"]
    if unknown := [name for name in models if name not in known]:
        raise UserError(f"{unknown[0]} is no model for {task}; choose from {', '.join(known)}")
    splits = read_dataset(data)
    if not splits.validation:
        splits = Splits(*hold_out(splits.training), splits.test)
    rows = sample_rows(splits.test, size)
    if len(rows) < (POOL if task == "retrieval" else 1):
        raise UserError(
            f"too few test rows; give a data set with a test split, and --test-rows {POOL} or more"
        )
    minutes, preset, threads = options.max_minutes, options.preset, torch.get_num_threads()
    settings = {"task": task, "data": data.name, "rows": len(rows), "threads": threads}
    clock = "minutes of processor time" if options.cpu_time else "minutes"
    check_same_settings(out, settings | {clock: minutes, "preset": preset})

    if task == "generation":
        references = {
            n: partial(score_ngrams, n, splits.training, rows, options) for n in ("unigram", "bigram")
        }
    else:
        queries = {"BM25 on the message": 1, "BM25 on three turns": 3}
        references = {name: partial(score_bm25, count, splits.test, rows) for name, count in queries.items()}
    work = references | {name: partial(train_and_score, name, splits, rows, out, options) for name in models}
    files = {name: out / f"{name}.json" for name in [*references, *known]}
    for name, run in work.items():
        if not files[name].exists():
            print(name, file=sys.stderr)
            files[name].write_text(json.dumps(run()))

    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else f"CPU threads: {threads}"
    report = (
        f"{markdown(table_rows(results))}\nEach model trained for up to {minutes:g} {clock}. "
        f"Preset: {preset}. {device}. "
        f"Scored on a seeded sample of {len(rows):,} of the {len(splits.test):,} test rows.\n"
    )
    (out / "table.md").write_text(report, encoding="utf-8")
    if task == "generation":
        plot(results, out / "models.svg")
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=MODELS)
    parser.add_argument("--data", type=Path, required=True, help="the data set's folder")
    parser.add_argument("--out", type=Path, required=True, help="for checkpoints, scores, table and plot")
    parser.add_argument("--minutes", type=float, default=10, help="of training for each model (default: 10)")
    parser.add_argument("--models", nargs="*", help=f"default: all; a name may end in {NO_KNOWLEDGE}")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--preset", default="small")
    parser.add_argument("--test-rows", type=int, help=f"default: {TEST_ROWS}")
    given = parser.parse_args()
    if given.minutes <= 0:
        parser.error("--minutes must be above 0")
    # The clock or early stopping ends a run, never the epochs.
    options = TrainingOptions(
        max_minutes=given.minutes, cpu_time=given.cpu_time, epochs=10_000, preset=given.preset, resume=True
    )
    models = MODELS[given.task] if given.models is None else given.models
    try:
        size = given.test_rows or TEST_ROWS[given.task]
        print(compare(given.task, given.data, given.out, models, options, size), end="")
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
