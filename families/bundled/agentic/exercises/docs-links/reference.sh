python - <<'PY'
import os, re
from pathlib import Path

record = Path("MOVES.txt").read_text()
moves = re.findall(r"moved +(\S+) -> (\S+)", record)
removed = re.findall(r"removed (\S+)", record)
slug = lambda heading: heading.lower().replace(" ", "-")
headings = {(page, slug(old)): slug(new) for page, old, new in re.findall(r'heading (\S+): "(.*)" -> "(.*)"', record)}

def repaired(page, link):
    if "://" in link:
        return link
    path, _, anchor = link.partition("#")
    resolve = lambda origin: os.path.normpath(os.path.join(os.path.dirname(origin), path))
    target = resolve(page) if path else page
    if not os.path.exists(target):
        origin = page
        for old, new in reversed(moves):
            origin = old if origin == new else origin
        target = resolve(origin)
        for old, new in moves:
            target = new if target == old else target
    if target in removed:
        return None
    anchor = headings.get((target, anchor), anchor)
    return (os.path.relpath(target, os.path.dirname(page) or ".") if path else "") + (anchor and "#" + anchor)

for page in ["README.md", *map(str, Path("docs").rglob("*.md"))]:
    def inline(found):
        link = repaired(page, found[2])
        return f"[{found[1]}]({link})" if link else found[1]

    parts = Path(page).read_text().split("```")
    for index in range(0, len(parts), 2):
        text = re.sub(r"\[([^]]+)\]\(([^)]+)\)", inline, parts[index])
        parts[index] = re.sub(r"(?m)^(\[\w+\]: )(\S+)", lambda found: found[1] + repaired(page, found[2]), text)
    Path(page).write_text("```".join(parts))
PY
