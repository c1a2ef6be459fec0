"""What a program can rely on, as sets of facts, so that one release's can be taken from another's."""

from typing import Literal, get_args, get_origin

import typer
from fastapi.testclient import TestClient

from labbench.api.app import create_app
from labbench.base.progress import Progress
from labbench.cli.main import app


def api_of(lab):
    return create_app(lab, Progress(), is_working=lambda: True)


def openapi(lab):
    return api_of(lab).openapi()


def answer_to(bench, question):
    """A question is a command, or a route. No daemon is started, since it would work the lab's queue."""
    if not question.startswith("/"):
        return bench.json(*question.split())
    lab = bench.lab()
    response = TestClient(api_of(lab)).get(f"/api/v1{question}", headers={"Authorization": f"Bearer {lab.token}"})
    return response.raise_for_status().json()


def command_facts(command=None, name="labbench"):
    """Those that begin with ! are demands on the caller, which must not grow."""
    command = command or typer.main.get_command(app)
    facts, position = {name}, 0
    for parameter in command.params:
        is_argument = parameter.param_type_name == "argument"
        position += is_argument
        for word in [f"argument {position}"] if is_argument else parameter.opts:
            facts.add(f"{name} {word}" + " (a switch)" * getattr(parameter, "is_flag", False))
            facts |= {f"{name} {word} = {choice}" for choice in _choices(parameter)}
            facts |= {f"{name} {word} (several)"} if parameter.multiple or parameter.nargs < 0 else set()
            facts |= {f"!{name} | needs {word}"} if parameter.required else set()
    for word, child in getattr(command, "commands", {}).items():
        facts |= command_facts(child, f"{name} {word}")
    return facts


def _choices(parameter):
    annotation = getattr(parameter.type_descriptor, "annotation", None)
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def route_facts(schema):
    def of(shape, place, *, is_input, seen=()):
        if name := shape.get("$ref", "").rpartition("/")[2]:
            inner = {} if name in seen else schema["components"]["schemas"][name]
            return of(inner, place, is_input=is_input, seen=(*seen, name))
        facts = {f"{place} = {value}" for value in shape.get("enum", ())}
        facts |= {f"{place} is {shape['type']}"} if shape.get("type") not in (None, "null") else set()
        facts |= {f"!{place} is object | needs {key}" for key in shape.get("required", ()) if is_input}
        parts = [(each, place) for each in shape.get("anyOf", ())]
        parts += [(each, f"{place}.{key}") for key, each in shape.get("properties", {}).items()]
        parts += [
            (shape[key], f"{place}[]") for key in ("items", "additionalProperties") if isinstance(shape.get(key), dict)
        ]
        return facts.union({place}, *(of(part, at, is_input=is_input, seen=seen) for part, at in parts))

    facts = set()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            facts.add(route)
            for parameter in operation.get("parameters", ()):
                facts |= of(parameter["schema"], f"{route} ?{parameter['name']}", is_input=True)
                facts |= {f"!{route} | needs {parameter['name']}"} if parameter["required"] else set()
            bodies = {"body": operation.get("requestBody", {})} | operation["responses"]
            for label, body in bodies.items():
                facts.add(f"{route} {label}")
                for media_type, content in body.get("content", {}).items() if label[0] in "b2" else ():
                    facts |= of(content.get("schema", {}), f"{route} {label} {media_type}", is_input=label == "body")
    return facts


def breaks(released, now):
    """What has been taken away, and what is newly demanded of a call that was possible before."""
    gone = {fact for fact in released - now if not fact.startswith("!")}
    return sorted(
        gone | {fact for fact in now - released if fact.startswith("!") and fact[1:].partition(" | ")[0] in released}
    )


def losses(released, now, place=""):
    """Where a JSON result no longer says what it did. It may say more."""
    if isinstance(released, dict) and isinstance(now, dict):
        return [
            each for key, value in released.items() for each in losses(value, now.get(key, "missing"), f"{place}.{key}")
        ]
    if isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        return [
            each for n, pair in enumerate(zip(released, now, strict=True)) for each in losses(*pair, f"{place}[{n}]")
        ]
    return [] if released == now else [f"{place}: {released!r} is now {now!r}"]
