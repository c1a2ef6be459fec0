import subprocess
import sys

import pytest

from judges.checks import patterns
from judges.checks.patterns import PatternError, compile_pattern

HUGE = "((a{1000}){1000}){100}"


@pytest.mark.parametrize(
    "pattern",
    [
        HUGE,
        "a{4000000000}",
        "(" * 30 + "a" + ")+" * 30,
        "(?:(?:a{1000,}?){1000}+){100}",
        "(?x) (a{1 000} # )\n){1 000 000}",
        "((a{1000}[[a])]){1000}){100}(?V1)",
        "(?=(a{1000}){100000})",
        "(x)?(?(1)b|(a{1000}){100000})",
        "(?:(a{1000}){100000}){e<=1}",
    ],
)
def test_a_huge_pattern_is_refused_within_little_memory(pattern):
    program = (
        "import resource, sys; from judges.checks.patterns import compile_pattern;"
        "resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20)); compile_pattern(sys.argv[1])"
    )
    finished = subprocess.run([sys.executable, "-c", program, pattern], capture_output=True, text=True)
    assert "may have 10,000 parts" in finished.stderr


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(\S+\s+){500}", "word " * 500),
        (r"^(.{0,1000}\n){0,1000}$", "line\n"),
        (r"(?i)^[\w.+-]+@(\w+\.)+\p{L}{2,}$", "ana@example.cl"),
        ("|".join(f"item{number}" for number in range(1000)), "item999"),
    ],
    ids=["many words", "optional repeats", "address", "many alternatives"],
)
def test_a_large_but_usual_pattern_is_compiled(pattern, text):
    assert compile_pattern(pattern).search(text)


@pytest.mark.parametrize("pattern", ["(a", "a)", "(?au)a", "a{4294967296}", "(" * 5000], ids=lambda text: text[:14])
def test_an_invalid_pattern_is_called_so(pattern):
    with pytest.raises(PatternError, match="is not valid"):
        compile_pattern(pattern)


def test_the_refusal_of_a_pattern_names_its_cell(bench):
    table = bench.write("notes.csv", 'prompt,regex\nFirst,a+\nSecond,"(a{200}){200}"\n')
    message = bench.error("family", "check", table)
    assert "notes.csv, line 3, column 'regex'" in message
    assert "may have 10,000 parts" in message


def test_a_pattern_in_json_lines_has_the_same_limit(bench):
    family = bench.family("f", [{"prompt": "p", "check": {"regex": "(a{200}){200}"}}])
    assert "may have 10,000 parts" in bench.error("family", "check", family)


def test_a_pattern_frozen_before_the_limit_only_faults_its_case(bench, endpoint, monkeypatch):
    family = bench.family("f", [{"prompt": "p", "check": {"regex": "(a{200}){200}"}}])
    with monkeypatch.context() as earlier:
        earlier.setattr(patterns, "MOST_PATTERN_PARTS", 100_000)
        bench.run("edition", "freeze", "e", "--family", family, status=0)
    compile_pattern.cache_clear()
    bench.run("edition", "show", "e", status=0)
    endpoint.script = lambda _: "aaa"
    assert "by an amendment" in bench.error("run", "m", "--base-url", endpoint.url, "--edition", "e", status=1)
