"""The files of a recipe."""

import json
import shlex
from collections import Counter
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from db import runs
from db.facts import CLASSIFIER
from families import kind_of, variants
from families.remedies import Option
from judges.repair.wrappers import CLOSES_REASONING
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.engines.dialects import messages_for
from labbench.experiments.base_run import BaseRun, base_run
from labbench.lab import Lab
from labbench.models.settings import Asking, EndpointSettings, LocalSettings, settings_of
from labbench.reports.cases import find_run
from labbench.reports.requests import bodies_of
from labbench.reports.results import Result, report
from labbench.runs.attempts import Assignment
from labbench.runs.launch import command_of
from labbench.sharing.recipe.terms import client_terms
from labbench.views.document import Document, Section, fact, notes
from labbench.views.markdown import markdown
from labbench.views.phrases import score_text
from labbench.views.sheet_inputs import SheetReport
from labbench.views.sheet_opening import answer_section
from labbench.views.sheet_tables import model_labels

PLACEHOLDER = "THE ITEM GOES HERE"

_PORT = 8081  # `labbench serve` has 8080
_TEMPLATE = "template.jinja"
_FILES = {
    "serve.sh": "starts the engine as it was measured, on loopback and for one request at a time. PORT sets its port",
    "llama-swap.yaml": "the same command as an entry for llama-swap. Give the client the address /upstream/MODEL there",
    "request.json": f"the request as it was sent. An item takes the place of the text {PLACEHOLDER}",
    "gate.json": "the confidence from which an answer needs no person, which is 0 for a delegated task; or null",
    "client.py": 'an example that needs only Python: python3 client.py "an item"',
}


def recipe_files(lab: Lab, run: str, family: str | None, progress: Progress) -> dict[str, bytes]:
    with lab.db.read() as connection:
        measured_run = find_run(connection, run)
    if measured_run.engine == CLASSIFIER:
        raise BadInputError(
            f"{run} is a run of the classifier, which has no server and so no recipe. Apply it to new items.",
            Step("apply", run),
        )
    base = base_run(lab, run, [family] if family else [])
    if len(base.families) > 1:
        names = ", ".join(candidate.name for candidate in base.families)
        raise BadInputError(
            f"{run} has several families, each with its own request: {names}. Choose one.", Option("family", "NAME")
        )
    (chosen,), settings = base.families, settings_of(base.model)
    assert isinstance(settings, Asking)
    if chosen.name in base.run.applied.learnt_from:
        raise BadInputError(
            f"{run} chose its examples anew for each case, so no one request stands for it. Apply it to new items.",
            Step("apply", run),
        )
    if kind_of(chosen.terms.kind).workspaces:
        raise BadInputError(f"{chosen.name} is work with tools in a folder, which takes an agent and not one request.")
    body, asking, said = _usual_request(lab, base)
    with lab.db.read() as connection:
        measured = report(connection, base.edition, lab.tariff, only=[base.run.id])
    measured.results = [result for result in measured.results if result.about.family == chosen.name]
    (result,) = measured.results
    files = _client_files()
    recipe = {"run": base.run.name, "family": chosen.name, **_address(base, settings), **asking}
    if isinstance(settings, LocalSettings):
        command, build = command_of(lab, base.run, settings, progress)
        files |= _launch_files(base, command, keeps_state=asking["restores_state"])
        if build != base.run.engine_build:
            recipe["doubt"] = f"The run had the engine build {base.run.engine_build}, and this is {build}."
    if recipe["refusal"]:
        said.append(f"The client refuses every item. {recipe['refusal']}")
    elif recipe["doubt"]:
        said.append(f"The client leaves every answer to a person. {recipe['doubt']}")
    documents: dict[str, Any] = {"request": body, "recipe": recipe | {"closes_reasoning": CLOSES_REASONING.pattern}}
    documents |= {"gate": result.decision.gate and result.decision.gate.model_dump()}
    files |= {f"{name}.json": json.dumps(document, indent=2).encode() + b"\n" for name, document in documents.items()}
    labels = model_labels([result.about])
    sections = [answer_section(SheetReport.of(measured), labels), _how_to(result, files, said)]
    title = f"{base.run.model_name} for {chosen.name}, as measured in {base.run.name}"
    return files | {"README.md": markdown(Document(title, sections)).encode(errors="replace") + b"\n"}


def _client_files() -> dict[str, bytes]:
    files = {name: resources.files(__package__).joinpath(name).read_bytes() for name in ("client.py", "reading.py")}
    files["confidence.py"] = resources.files("labbench.engines").joinpath("confidence.py").read_bytes()
    judges = resources.files("judges")
    repair = sorted(f"repair/{file.name}" for file in judges.joinpath("repair").iterdir() if file.name.endswith(".py"))
    files |= {f"judges/{name}": judges.joinpath(name).read_bytes() for name in ("exact_json.py", *repair)}
    return files | {"judges/__init__.py": b'"""This is a copy of the format repair of labbench."""\n'}


def _usual_request(lab: Lab, base: BaseRun) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The one that most cases share, with what the client and a reader must know of it."""
    (family,) = base.families
    assignments = [Assignment(family.terms, case, 0) for case in family.cases]

    def without_prompt(assignment: Assignment) -> str:
        request = next(assignment.converse())
        return str((request.messages[:-1], request.schema, request.tools, request.max_output_tokens))

    ((usual, times),) = Counter(map(without_prompt, assignments)).most_common(1)
    assignment = next(candidate for candidate in assignments if without_prompt(candidate) == usual)
    with lab.db.read() as connection:
        replies = runs.replies(connection, base.run, assignment.slot)
        body = bodies_of(connection, base.run, assignment, replies)[0]
    # On Ollama, each part of a prompt with images is a message.
    last = max((place for place, message in enumerate(body["messages"]) if message["role"] != "user"), default=-1)
    before, said = body["messages"][: last + 1], []
    if variants.earlier_turns_of(assignment.case) and 2 * times <= len(assignments):
        # These turns are one conversation's, and must not stand before every item.
        bare = Assignment(family.terms, variants.emptied(assignment.case), 0)
        before = messages_for(bare.as_sent(next(bare.converse())), base.run.applied)[:-1]
    if any(map(variants.earlier_turns_of, family.cases)) and times < len(assignments):
        said.append("The cases were conversations. Send an item with its own earlier turns and system prompt.")
    body["messages"] = [*before, {"role": "user", "content": PLACEHOLDER}]
    if times < len(assignments):
        said.append(f"Only {times:,} of the {len(assignments):,} cases had exactly this request around their prompt.")
    prompt = variants.prompt_of(assignment.case)
    if not isinstance(prompt, str) or "[End of " in prompt:
        said.append(
            "The cases had attachments. Give the model an item in the same form: "
            f"`labbench show {base.run.name} CASE --json` has each request whole."
        )
    asking = {
        "shared_tokens": replies[0].reported.get("shared_tokens", 0),
        "envelope": any(reply.reported.get("envelope") for reply in replies),
        "restores_state": replies[0].reported.get("restored", False),
        "schema": next(assignment.converse()).schema,
    }
    budget, is_local = variants.budget_of(family.terms, assignment.case), base.model.source.is_local
    return body, asking | client_terms(base, replies, budget, is_local=is_local), said


def _address(base: BaseRun, settings: EndpointSettings | LocalSettings) -> dict[str, Any]:
    if isinstance(settings, LocalSettings):
        return {"url": f"http://127.0.0.1:{_PORT}", "path": "/v1/chat/completions", "api_key_env": None}
    url = urlsplit(settings.base_url)
    path = url.path.removesuffix("/v1") + "/api/chat" if base.run.applied.own_api else f"{url.path}/chat/completions"
    return {"url": f"{url.scheme}://{url.netloc}", "path": path, "api_key_env": settings.api_key_env}


def _launch_files(base: BaseRun, command: list[str], *, keeps_state: bool) -> dict[str, bytes]:
    files = {}
    if "--log-verbosity" in command:
        del command[command.index("--log-verbosity") : command.index("--log-verbosity") + 2]
    swap = list(command)
    # The request has this message too, and llama-swap would break it at its line ends.
    if "--reasoning-budget-message" in swap:
        del swap[swap.index("--reasoning-budget-message") : swap.index("--reasoning-budget-message") + 2]
    words = list(map(shlex.quote, command))
    if "--chat-template-file" in command:
        place = command.index("--chat-template-file") + 1
        files[_TEMPLATE], words[place] = Path(command[place]).read_bytes(), f'"$(dirname "$0")/{_TEMPLATE}"'
    assert base.run.machine
    device = base.run.machine.device
    visible = f"CUDA_VISIBLE_DEVICES={'' if device == 'cpu' else device}"
    lines = ["#!/bin/sh", f"export {shlex.quote(visible)}"]
    if keeps_state:
        lines.append('rm -f "$(dirname "$0")/instructions.state"')
        words.append('--slot-save-path "$(dirname "$0")"')
    words += ["--host 127.0.0.1", f'--port "${{PORT:-{_PORT}}}"', '"$@"']
    script = "\n".join([*lines, f"exec {' '.join(words)}\n"])
    entry = {"cmd": f"{shlex.join(swap)} --host 127.0.0.1 --port ${{PORT}}", "env": [visible]}
    swapping = yaml.safe_dump({"models": {base.run.model_name: entry}}, width=10_000)
    return files | {"serve.sh": script.encode(), "llama-swap.yaml": swapping.encode()}


def _how_to(result: Result, files: dict[str, bytes], said: list[str]) -> Section:
    return Section(
        "files",
        "The files",
        facts=[fact(name, meaning) for name, meaning in _FILES.items() if name in files],
        notes=notes(
            *said,
            "The client repairs a reply's format as labbench does. It leaves to a person an answer whose values would "
            "have to be rewritten, such as a date in words, so fewer may be automatic than with `labbench apply`.",
            f"Without any repair, the run scored {score_text(result.losses.score_without_repair)}.",
            "Write an item as the cases were written. One from several columns has a `Title: text` for each.",
            "Other weights, settings, prompts or several users at once can change the answers, and void the gate.",
        ),
    )
