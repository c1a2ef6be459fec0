import json
from pathlib import Path

from . import rates


def run(name):
    job = json.loads(Path(__file__).with_name("jobs.json").read_text())[name]
    return getattr(rates, job["function"])(**job["arguments"])
