"""The wire format agrees with JSON on plain values, and carries the others by tag."""

import json
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import judges
from judges.inside import wire

PLAIN = [None, True, -7, 0.1, 1e22, 'é\n"\ud800', {"a": [[], {}]}]


def test_plain_values_are_written_and_read_as_json_does():
    assert wire.dumps(PLAIN) == json.dumps(PLAIN, separators=(",", ":"))
    assert wire.loads(f" {json.dumps(PLAIN, indent=1)} \r\n") == wire.loads(wire.dumps(PLAIN) + "\n") == PLAIN


def test_tagged_values_come_back():
    value = [(1, {2}), {3: b"x", "$y": Decimal("1.10")}, date(2026, 1, 2), 10**5000, float("-inf")]
    assert wire.loads(wire.dumps(value)) == wire.loads(f" {wire.dumps(value)}") == value


@pytest.mark.parametrize("text", ["", "[1,", "1 2", '"a', '{"$int" 1}'])
def test_bad_text_gets_jsons_own_error_in_a_bare_interpreter(text):
    script = f"from inside import wire; wire.loads({text!r})"
    folder = Path(judges.__file__).parent
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("json.decoder.JSONDecodeError")
