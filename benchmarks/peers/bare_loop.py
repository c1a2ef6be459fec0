"""The least that a client can do: ask each case, streamed, and count the right answers. It stores nothing."""

import json
import sys
from pathlib import Path

import httpx

url, file = sys.argv[1:]
right = 0
with httpx.Client(trust_env=False) as client:
    for case in map(json.loads, Path(file).read_text().splitlines()):
        body = {"model": "instant", "messages": [{"role": "user", "content": case["prompt"]}], "stream": True}
        with client.stream("POST", f"{url}/chat/completions", json=body) as response:
            chunks = [json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {")]
        answer = "".join(choice["delta"].get("content", "") for chunk in chunks for choice in chunk["choices"])
        right += answer == case["expected"]
print(right)
