"""Time questions about a long table, and show that the answerer's memory does not grow with it.

python benchmarks/table_speed.py FOLDER [ROWS]
"""

import csv
import datetime
import random
import sys
import time
import tracemalloc
from pathlib import Path

import knowledge
from pipeline.answerers import tables
from pipeline.answerers.protocol import Stages, Stopwatch
from pipeline.stages.request import Request

REGIONS = ("North", "South", "East", "West")
QUESTIONS = (
    "What is the total amount?",
    "What is the total amount in the North in March 2025?",
    "How many orders have an amount over 990?",
    "Which order has the highest amount?",
    "What is the amount of order 4321?",
    "Total amount by region",
)


def write_orders(path: Path, count: int) -> None:
    rng, first = random.Random(0), datetime.date(2024, 1, 1)
    days = [str(first + datetime.timedelta(day)) for day in range(730)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Order", "Placed", "Region", "Amount"])
        for number in range(1, count + 1):
            writer.writerow([number, rng.choice(days), rng.choice(REGIONS), rng.randrange(100_000) / 100])


def main(folder: Path, count: int) -> None:
    if not (folder / "orders.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_orders(folder / "orders.csv", count)
    knowledge.ingest(folder / "orders.csv", folder / "kb")
    with knowledge.KnowledgeBase(folder / "kb") as store:
        # With no prose in the knowledge base, the other stages are never called.
        stages = Stages(None, None, None, None, store, lambda passage: [], Stopwatch())
        for question in QUESTIONS:
            started = time.process_time()
            reply = tables.answer(Request(question), stages)
            print(f"{time.process_time() - started:5.2f} s  {question}  {reply and reply.text!r}")
        tracemalloc.start()
        for question in QUESTIONS:
            tables.answer(Request(question), stages)
        print(f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB more Python memory at the peak")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
