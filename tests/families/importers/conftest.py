import json
from dataclasses import dataclass

import pytest

from families import Answer, Family, judge_case, kind_of, read_family


@dataclass
class Made:
    family: Family
    printed: dict

    @property
    def requests(self):
        return [next(kind_of(self.family.terms.kind).converse(self.family.terms, case)) for case in self.family.cases]

    @property
    def prompts(self):
        return [request.messages[-1]["content"] for request in self.requests]

    @property
    def said(self):
        return " ".join(self.printed["remarks"])

    def passes(self, reply, case=0):
        return judge_case(self.family.terms, self.family.cases[case], [Answer(reply)], None).outcome == "correct"


@pytest.fixture
def imported(bench):
    """Import a text, or a list of records as JSON lines. With `refused`, give the message."""

    def run(form, content, *options, name="in.jsonl", refused=False):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        out = bench.folder / f"out{len(list(bench.folder.glob('out*')))}"
        command = ("family", "import", form, bench.write(name, text), "--out", out, *options)
        if refused:
            message = " ".join(bench.error(*command).split())
            assert not out.exists()
            return message
        printed = bench.json(*command)
        return Made(read_family(str(out)), printed)

    return run
