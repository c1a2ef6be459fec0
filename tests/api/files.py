"""Files to upload, made in memory, and the requests that bring them in."""

import io
import json
import re
import stat
import zipfile

from PIL import Image

from tests.support.bench import wait_for


def sums(count, header="id,prompt,expected.sum"):
    """Case c1 asks for 1 + 100, and so on."""
    return header + "\n" + "".join(f"c{n},Add {n} and 100.,{n + 100}\n" for n in range(1, count + 1))


def drafter(request):
    """Answers those cases, whatever else is said. The model b is wrong in c2."""
    number = int(re.search(r"Add (\d+)", str(request["messages"]))[1])
    return json.dumps({"sum": 0 if (request["model"], number) == ("b", 2) else number + 100})


def picture(width=8):
    Image.new("RGB", (width, 8), "red").save(made := io.BytesIO(), "PNG")
    return made.getvalue()


def zipped(files, links=None):
    with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
        for name, target in (links or {}).items():
            link = zipfile.ZipInfo(name)
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, target)
    return made.getvalue()


def send(service, name, content, /, **options):
    return service.post("/families", files={"file": (name, content)}, data=options)


def finished(service, response):
    """What the request answered, or would have, had it not taken so long."""
    if "task" not in response.json():
        assert response.is_success, response.text
        return response.json()
    task = wait_for(
        lambda: (now := service.get(f"/tasks/{response.json()['task']}").json())["state"] != "running" and now
    )
    assert task["problem"] is None
    return task["result"]


def frozen(service, name, content, /, **options):
    family = finished(service, send(service, name, content, **options))
    return finished(service, service.post("/editions", json={"families": [family["id"]]}))["name"]
