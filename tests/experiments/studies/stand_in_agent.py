"""Stands in for an outside agent: `stand_in_agent.py PROMPT MCP_CONFIG REPORT [FLAG...]`."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

if sys.argv[1] == "--version":
    print("stand-in 1.0")
    sys.exit()

prompt, mcp, report, *flags = sys.argv[1:]
seen = {
    "environment": dict(os.environ),
    "home": [each.name for each in Path.home().iterdir()],
    "commits": subprocess.check_output(["git", "rev-list", "--all", "--count"], text=True).strip(),
    "status": subprocess.check_output(["git", "status", "--porcelain", "--", ":!run.bat"], text=True),
    "mcp": json.loads(Path(mcp).read_text()),
}
if "--crash" in flags:
    print("Invalid key")
    sys.exit(0 if "--politely" in flags else 1)
if address := os.environ.get("OUTSIDE"):
    try:
        seen["outside"] = urllib.request.urlopen(address).status
    except OSError:
        seen["outside"] = None
print(json.dumps(seen), flush=True)
(Path.home() / "memory").write_text("of the last task")

command = "echo 'VALUE = 1' > value.py; echo new > notes.txt" if seen["mcp"]["mcpServers"] or "easy" in prompt else ""
if url := os.environ.get("BASE_URL"):
    body = json.dumps({"model": "whatever", "temperature": 2, "messages": [{"role": "user", "content": prompt}]})
    headers = {"Authorization": f"Bearer {os.environ['KEY']}"}
    with urllib.request.urlopen(urllib.request.Request(f"{url}/chat/completions", body.encode(), headers)) as response:
        command = json.load(response)["choices"][0]["message"]["content"]
subprocess.run(command, shell=True)
if "--commit" in flags:
    subprocess.run("git add -A && git commit -qm done && rm -rf .git", shell=True)
if "--hang" in flags:
    time.sleep(600)
if "--silent" not in flags or "easy" in prompt:
    Path(report).write_text(json.dumps({"input_tokens": 1000, "output_tokens": 50, "turns": 3, "cost_usd": 0.25}))
