"""What code, quality and speed families add to the dashboard."""

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import prompt_of, says
from tests.support.optional import long


@pytest.mark.usefixtures("sandbox")
@long
def test_stages_logs_lost_points_and_speeds_are_shown(bench, endpoint, tab):
    for kind in ("code", "quality"):
        bench.run("family", "new", kind, "--kind", kind, status=0)
    speed = bench.toml("speed/family.toml", generator="speed", depths=[400], cases=1).parent
    timings = {"cache_n": 0, "prompt_n": 400, "prompt_ms": 100, "predicted_n": 11, "predicted_ms": 500}
    code = "```python\ndef late_fee(cents, days):\n    return 1 // 0\n```"
    endpoint.script = lambda request: (
        says("{}", usage=(400, 11), timings=timings) if "Entry" in prompt_of(request) else code
    )
    bench.run("run", "m", "--base-url", endpoint.url, "--family", "code", "quality", speed, status=0)
    quality_case = bench.json("show", "official-1")["cases"][1]["id"]
    service = bench.serve()

    tab.open(service, "run?run=official-1")
    expect(tab.card("Scores")).to_contain_text("stopped: 1 at behaviour")
    expect(tab.card("Scores")).to_contain_text("grade F")
    expect(tab.rows("Speed by depth").locator("td")).to_contain_text(["1", "400", "4,000.0", "20.0"])
    page = tab.open(service, "case?run=official-1&id=code/late-fee")
    expect(page.get_by_role("group", name="Log")).to_contain_text('File "fees.py", line 2')
    tab.open(service, f"case?run=official-1&id={quality_case}")
    expect(page.get_by_role("list", name="Lost points")).to_contain_text("line 1")
