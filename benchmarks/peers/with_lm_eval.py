"""The cases through lm-eval's Python API, at its quickest: no index of its own tasks, no bootstrap, nothing stored."""

import json
import sys
from pathlib import Path

import datasets
import lm_eval
from lm_eval.tasks import TaskManager

url, file = sys.argv[1:]
cases = list(map(json.loads, Path(file).read_text().splitlines()))
task = json.loads(Path(__file__).with_name("sums.json").read_text())
task["custom_dataset"] = lambda **_: {"test": datasets.Dataset.from_list(cases)}
found = lm_eval.simple_evaluate(
    model="local-chat-completions",
    model_args={"model": "instant", "base_url": f"{url}/chat/completions", "num_concurrent": 1},
    tasks=[task],
    task_manager=TaskManager(include_defaults=False),
    apply_chat_template=True,
    bootstrap_iters=0,
)
print(round(found["results"]["sums"]["exact_match,none"] * len(cases)))
