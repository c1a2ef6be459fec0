"""Each way back to a family's instructions, and where none is taken."""

import re
import shutil

import pytest

from db import tables
from families import Request
from labbench.base.errors import FaultError
from labbench.engines.engine_log import read_log
from labbench.engines.local import without_own_turns
from labbench.engines.shared_prefix import MOST_SAVED_TOKENS, SharedPrefix
from tests.support.optional import long

RULES = "".join(f"If the customer's card has fault number {number}, answer with queue {number}.\n" for number in "1234")
# They begin alike, so that an ordinary cache would keep a part of the case before.
TICKETS = [
    {"id": f"t{number}", "prompt": f"Good morning. My card {trouble}", "expected": "1"}
    for number, trouble in enumerate(["is gone.", "is gone from my bag.", "has not come.", "has no PIN."])
]
# Lines for the script around llama-server.
WITHOUT_THE_OPTION = '[ "$1" = --help ] && { "$server" --help | grep -v slot-save-path; exit; }'
WITH_A_FULL_DISK = "trap '' XFSZ; limit='prlimit --fsize=1000'"
WITH_THE_FILE_LOST = 'for each in "$(dirname "$0")"/engine-state/*/; do ln -s /dev/null "$each/instructions"; done'


@pytest.fixture
def ask(bench, real_engine, real_server):
    """Gives the replies of a lab of its own, and how the engine came to the instructions each time that it read."""

    def in_new_lab(name, tickets, script=""):
        log = bench.folder / f"{name}.log"
        lines = [f'#!/bin/bash\nserver="{real_server}"', script, f'$limit "$server" "$@" 2>&1 | tee "{log}"']
        wrapper = bench.write(f"{name}/llama-server", "\n".join(lines))
        wrapper.chmod(0o755)
        bench.set(home=bench.folder / name, llama_server=wrapper)
        model = bench.toml("m.toml", weights="starter:Q8_0", max_context=256, threads=1, reasoning="off")
        family = bench.family("tickets", tickets, instructions=RULES, describe_fields=False, max_output_tokens=4)
        bench.run("run", model, "--family", family, status=0)
        with bench.lab().db.read() as connection:
            rows = connection.execute(tables.metadata.tables["official_replies"].select()).all()
        (shared,) = {row.prompt_tokens - row.read_tokens for row in rows}
        assert shared > 48
        replies = {row.case_id: (row.content, row.confidence) for row in rows}
        cached = re.findall(rf"task.n_tokens = {shared + 1}\n.*?cached n_tokens = (\d+)", log.read_text(), re.DOTALL)
        return replies, " ".join({0: "whole", shared: "back"}[int(each)] for each in cached)

    return in_new_lab


@long
def test_a_saved_state_gives_the_same_replies_as_going_back_in_the_cache_and_leaves_no_file(bench, ask):
    left_by_a_killed_worker = bench.write("saved/engine-state/old/instructions", "x")
    replies, readings = ask("saved", TICKETS)
    assert readings == "whole back"
    assert all(confidence for _, confidence in replies.values())
    assert list(left_by_a_killed_worker.parents[1].iterdir()) == []
    assert ask("old-build", TICKETS[::-1], WITHOUT_THE_OPTION) == (replies, "whole back back back")
    assert ask("full-disk", TICKETS[::-1], WITH_A_FULL_DISK) == (replies, "whole back back back")
    assert ask("lost", TICKETS[::-1], WITH_THE_FILE_LOST) == (replies, "whole back whole back")


def steps_for(folder, instructions, *, after_saving=lambda: None, can_go_back=True, is_gpu=False):
    """What a server is asked to do for cases with these instructions. Each word of a prompt is a token."""
    steps = []

    def call(path, body):
        if path == "/apply-template":
            return {"prompt": " ".join(each["content"] for each in body["messages"])}
        if path == "/tokenize":
            return {"tokens": list(map(ord, body["content"].split()))}
        if path == "/completion":
            steps.append("back" if body["cache_prompt"] else "whole")
            return {"timings": {"cache_n": len(body["prompt"]) - 1}}
        steps.append(path.rpartition("=")[2])
        if steps[-1] == "save":
            (folder / body["filename"]).write_text("state")
            after_saving()
        return {}

    prefix = SharedPrefix(call, 4096, folder, can_go_back=can_go_back, is_gpu=is_gpu)
    for each in instructions:
        prefix.go_back_for({"messages": [{"role": "system", "content": each}, {"role": "user", "content": "?"}]})
    return " ".join(steps)


def test_only_short_instructions_that_recur_are_saved(tmp_path):
    one, other, long = "x " * 60, "y " * 60, "z " * (MOST_SAVED_TOKENS + 2)
    assert steps_for(tmp_path, [one, other, one]) == "whole whole whole"
    assert steps_for(tmp_path, [one, one, other, one]) == "whole back save whole restore"
    assert steps_for(tmp_path, [one, one, other, other, one]) == "whole back save whole back save whole"
    assert steps_for(tmp_path, [long, long, long]) == "whole back back"


def test_a_saved_state_takes_no_space_that_the_database_needs(tmp_path, monkeypatch):
    def fail():
        raise FaultError("Unable to save slot")

    def fill_the_disk():
        usage = shutil.disk_usage(tmp_path)._replace(free=2**20)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)

    for trouble in (fail, fill_the_disk):
        assert steps_for(tmp_path, ["x " * 60] * 3, after_saving=trouble) == "whole back save back"
        assert list(tmp_path.iterdir()) == []
    assert steps_for(tmp_path, ["x " * 60] * 3) == "whole back back"


def test_a_gpu_that_can_go_back_saves_no_state(tmp_path):
    assert steps_for(tmp_path, ["x " * 60] * 3, is_gpu=True) == "whole back back"


@pytest.mark.parametrize(
    ("words", "is_gpu", "steps"),
    [
        (60, False, "whole save restore restore"),
        (2 * MOST_SAVED_TOKENS, False, "whole save restore restore"),
        (600, True, "whole save restore restore"),
        (60, True, ""),
    ],
)
def test_a_model_that_cannot_go_back_starts_even_its_first_case_from_the_file(tmp_path, words, is_gpu, steps):
    assert steps_for(tmp_path, ["x " * words] * 2, can_go_back=False, is_gpu=is_gpu) == steps


@pytest.mark.parametrize(
    ("content", "kept", "with_draft", "can_restore"),
    [
        ("state", 16, False, True),
        ("state", 0, False, False),
        (None, 16, False, False),
        ("state", 16, True, False),
        ("state SDFT", 16, True, True),
    ],
)
def test_an_engine_is_tried_before_a_run_says_that_it_restores(tmp_path, content, kept, with_draft, can_restore):
    def call(path, body):
        if path.endswith("save"):
            if content is None:
                raise FaultError("This feature is not supported by multimodal")
            (tmp_path / body["filename"]).write_text(content)
        return {"timings": {"cache_n": kept}}

    prefix = SharedPrefix(call, 4096, tmp_path, can_go_back=False, is_gpu=False)
    assert prefix.can_restore(with_draft=with_draft) == can_restore


@pytest.mark.parametrize(
    ("line", "can_go_back"),
    [
        ("print_info: n_swa                 = 0", True),
        ("print_info: n_swa                 = 512", False),
        ("llama_kv_cache_iswa: creating     SWA KV cache, size = 1024 cells", False),
        ("llama_memory_recurrent:        CPU RS buffer size =    19.27 MiB", False),
    ],
)
def test_a_sliding_window_or_a_recurrent_state_cannot_go_back(line, can_go_back):
    assert read_log(f"llama_kv_cache:        CPU KV buffer size =     5.62 MiB\n{line}\n").can_go_back == can_go_back


@pytest.mark.parametrize(
    ("roles", "own_turns", "kept"),
    [
        ("system user", 0, 2),
        ("system user assistant user", 2, 2),
        ("system user assistant user assistant user", 2, 4),
        ("system assistant user", 1, 3),
    ],
)
def test_a_conversations_own_turns_are_no_part_of_the_instructions(roles, own_turns, kept):
    messages = [{"role": role, "content": "Hello"} for role in roles.split()]
    assert without_own_turns(Request(messages, 1, own_turns=own_turns)) == messages[:kept]
