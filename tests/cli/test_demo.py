import pytest

from hardware import processor_features
from labbench.actions import passes
from labbench.catalog.models import resolve
from tests.downloads.test_engine_builds import SCALAR, TUNED


@pytest.mark.skipif(not processor_features() & {"avx2", "asimddp"}, reason="no build could do better here")
def test_the_demo_leaves_out_only_a_scalar_engines_speeds(bench, monkeypatch):
    scripted = {
        "starter:Q8_0": bench.model("scalar", log=SCALAR, context_tokens=4096),
        "starter:Q4_K_M": bench.model("tuned", log=TUNED, context_tokens=4096),
    }
    monkeypatch.setattr(passes, "resolve", lambda lab, name, progress: resolve(lab, str(scripted[name]), progress))
    results = bench.json("demo")["results"]
    assert {(result["model"], result["wall_seconds"] is None) for result in results} == {
        ("scalar", True),
        ("starter:Q8_0+schema", True),
        ("tuned", False),
    }
