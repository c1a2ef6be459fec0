"""What /docs and a problem tell a caller."""

import re

from labbench.api.remedies import ROUTES
from tests.releases.surface import openapi
from tests.support.optional import long


def operations(schema):
    return {
        f"{method.upper()} {path}": operation
        for path, by_method in schema["paths"].items()
        for method, operation in by_method.items()
    }


def inputs_of(operation, schema):
    """Each query parameter and each field of the body, with its own description if it has one."""
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "query":
            yield parameter["name"], parameter.get("description")
    for name in re.findall(r"#/components/schemas/([\w-]+)", str(operation.get("requestBody", ""))):
        for field, shape in schema["components"]["schemas"][name]["properties"].items():
            yield field, shape.get("description")


def test_every_route_and_all_that_it_takes_is_described(bench):
    schema = openapi(bench.lab())
    routes = operations(schema)
    assert [route for route, operation in routes.items() if not operation.get("description")] == []
    assert dict(inputs_of(routes["POST /api/v1/jobs"], schema)).keys() == {"model", "edition", "priority", "machine"}
    undescribed = [
        (route, name)
        for route, operation in routes.items()
        for name, description in inputs_of(operation, schema)
        if not description and f"`{name}`" not in operation["description"]
    ]
    assert undescribed == []


def test_each_remedy_is_a_route_that_exists(bench):
    def pattern(route):
        return re.sub(r"\{\w*\}|(?<=/)[A-Z]+", "{}", route)

    named = {pattern(route) for route in ROUTES.values() if not route.startswith("labbench ")}
    assert "POST /api/v1/jobs/{}/cancel" in named
    assert named <= set(map(pattern, operations(openapi(bench.lab()))))


@long
def test_each_front_end_words_a_remedy_in_its_own_way(bench):
    assert bench.error("cancel", 7) == "There is no job 7. See the list: labbench jobs\n"
    problem = bench.serve().post("/jobs/7/cancel").json()
    assert problem["detail"] == "There is no job 7. See the list: GET /api/v1/jobs"
    assert problem["message"] == "There is no job 7. See the list."


@long
def test_a_table_without_answers_has_its_own_type_of_problem(bench):
    service = bench.serve()

    def problem(table):
        return service.post("/families", files={"file": ("t.csv", table)}).json()

    for table in ("prompt\nOne\n", "prompt,expected\nOne,1\nTwo,\n"):
        assert problem(table)["type"] == "urn:labbench:problem:missing-answers"
    unclear = problem("prompt;expected\nOne;1.234\n")
    assert (unclear["type"], unclear["option"]) == ("about:blank", "decimal")
    assert "`decimal` = comma" in unclear["detail"]
