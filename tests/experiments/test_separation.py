"""A second try must never reach the official result."""

import json

from sqlalchemy import select

from db import tables
from tests.support.bench import wait_for
from tests.support.endpoint import adds, as_json
from tests.support.optional import long
from tests.support.sums import answer, wrong_at


@long
def test_no_probe_diagnostic_or_retry_changes_an_official_table_or_report(either_database, bench, run, endpoint):
    def official():
        with bench.lab().db.read() as connection:
            named = [table for name, table in tables.metadata.tables.items() if name.startswith("official_")]
            stored = [
                connection.execute(select(table)).all() for table in (*named, tables.editions, tables.answer_keys)
            ]
        reports = [bench.run("report", "e", "--format", form).out for form in ("table", "md", "csv", "html")]
        routes = [service.get(path).json() for path in ("/editions/e/results", "/editions/e/cases", "/runs")]
        again = bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")
        return (
            stored,
            reports,
            routes,
            again,
            bench.json("show", "official-1"),
            bench.run("report", "e", "--require").status,
        )

    bench.edition(4)
    run(wrong_at(1, 2))
    service = bench.serve()
    before = official()
    endpoint.script = answer
    for change in ("retries=2", "temperature=1", "max_output_tokens=999", "system_prompt=Try harder."):
        assert bench.json("diagnose", "official-1", "--set", change)["corrected"] == ["c1", "c2"]
    for arguments in (["format"], ["repeatability"], ["wording", "--wording=One.", "--wording=Two."]):
        assert bench.json("probe", *arguments, "official-1")["families"][0]["variants"][0]["outcomes"]["incorrect"] == 0
    bench.json("void", "diagnostic-1", "--reason", "It shares a number with the official run.")
    assert official() == before
    assert before[-1] == 3


def test_a_diagnostic_does_not_spend_the_varied_models_official_pass(bench, run, endpoint):
    bench.edition()
    run(adds)
    bench.json("diagnose", "official-1", "--set", "temperature=1")
    result = run(wrong_at(1), bench.toml("warm.toml", base_url=endpoint.url, served_name="m", temperature=1))
    assert (result["run"], result["outcomes"]["incorrect"]) == ("official-2", 1)


@long
def test_the_webhook_gives_a_diagnostic_no_official_runs_results(bench, run, endpoint):
    heard = []
    endpoint.routes["/hook"] = lambda _, body: heard.append(json.loads(body)) or as_json({})
    bench.edition()
    run(adds)
    bench.json("diagnose", "official-1", "--set", "temperature=1")
    bench.set(webhook_url=f"{endpoint.root}/hook")
    bench.serve()
    wait_for(lambda: len(heard) == 2)
    assert [len(each["results"]) for each in heard] == [1, 0]
    assert heard[1]["text"] == "m on e (diagnostic of official-1: temperature=1.0) is done."
