import os
import shutil

import pytest

from tests.support.bench import write_gguf


def hash_of(bench, model, *more):
    return bench.json("enqueue", model, "--edition", "smoke", *more)["model_hash"]


def test_a_model_is_its_weights_and_stated_settings_whatever_its_name(bench):
    model = bench.model()
    copy = shutil.copy(model.path, bench.folder / "copy.gguf")
    bench.run("model", "add", "alias", model, status=0)
    same = {hash_of(bench, each) for each in (model, copy, "alias", bench.toml("plain.toml", weights="copy.gguf"))}
    others = [
        bench.model("other"),
        bench.toml("a.toml", weights=model, temperature=1),
        bench.toml("b.toml", weights=model, seed=1),
    ]
    assert len(same) == 1
    assert len(same | {hash_of(bench, each) for each in others}) == 4
    assert hash_of(bench, bench.toml("c.toml", temperature=1.0, weights=copy)) == hash_of(bench, "a.toml")


def test_an_endpoint_is_the_same_model_under_another_key_or_price(bench, endpoint):
    priced = bench.toml(
        "p.toml", base_url=endpoint.url + "/", served_name="m", api_key_env="K", input_price_per_million=2
    )
    assert hash_of(bench, priced) == hash_of(bench, "m", "--base-url", endpoint.root)


def test_a_remote_endpoint_has_no_machine_and_one_on_loopback_has_this_one(bench, endpoint):
    bench.set(machine="office")
    # Queued only: nothing contacts the address.
    machines = [
        bench.json("enqueue", "m", "--edition", "smoke", "--base-url", url)["machine"]
        for url in (endpoint.url, "https://models.invalid/v1")
    ]
    assert machines == ["office (CPU)", None]


def test_weights_rewritten_in_place_are_never_credited_with_the_old_identity(bench):
    model = bench.model()
    bench.run("model", "add", "mine", model, status=0)
    before, old_hash = model.path.stat(), hash_of(bench, model)
    with model.path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\1")
    os.utime(model.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hash_of(bench, model) != old_hash
    assert "has changed since" in bench.error("run", "mine", "--family", bench.sums())
    assert "belongs to other weights" in bench.error("model", "add", "mine", model)


def test_a_split_file_is_one_model_by_any_part_and_needs_them_all(bench):
    first, second = (write_gguf(bench.folder / f"big-0000{n}-of-00002.gguf") for n in (1, 2))
    job = bench.json("enqueue", second, "--edition", "smoke")
    assert (job["model"], job["model_hash"]) == ("big", hash_of(bench, first))
    second.unlink()
    assert "big-00002-of-00002.gguf. It is one of 2 parts" in bench.error("fit", first)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-100], "is cut off: it has"),
        (lambda data: data[:60], "cut off or damaged inside its header"),
        (lambda data: b"<html>", "is not a GGUF file"),
        (lambda data: b"", "is not a GGUF file"),
    ],
)
def test_damaged_weights_get_one_message_and_nothing_is_stored(bench, damage, message):
    good, bad = bench.model("good"), bench.model("bad")
    bad.path.write_bytes(damage(bad.path.read_bytes()))
    assert message in bench.error("run", good, bad, "--family", bench.sums())
    assert (bench.json("jobs")["items"], bench.json("edition", "list")["items"]) == ([], [])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"temprature": 0.5}, "unknown key 'temprature'. Did you mean 'temperature'?"),
        ({"temperature": "hot"}, "temperature is 'hot'"),
        ({"kv_cache_type": "q9"}, "'q8_0'"),
        ({"context_tokens": 4096}, "context_tokens is a setting for an endpoint"),
        ({"reasoning": "off", "reasoning_budget": 9}, "takes no budget"),
        ({"projector": "absent.gguf"}, "There is no file"),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(bench, keys, message):
    assert message in bench.error("fit", bench.toml("s.toml", weights=bench.model(), **keys))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.gguf"], "There is no file"),
        (["startr"], "Did you mean 'starter'?"),
        (["starter:Q8"], "Did you mean 'Q8_0'?"),
        (["hf:nope"], "hf:OWNER/REPO"),
        (["m", "--base-url", "localhost:1"], "Write it like http://"),
        (["m", "--base-url", "http://me:secret@127.0.0.1:1"], "keys are never stored"),
        (["m", "--base-url", "http://127.0.0.1:1", "--memory-limit", "1GiB"], "is for local weights"),
        (["home/models/m.gguf", "--memory-limit", "16"], "with its unit"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(bench, arguments, message):
    bench.model()
    assert message in bench.error("run", *arguments, "--edition", "smoke")


def test_lab_settings_come_from_the_environment_before_the_file(bench):
    bench.toml("home/settings.toml", machine="from-file", memory_limit="15.4GiB")
    bench.set(machine="from-env")
    assert bench.json("enqueue", bench.model(), "--edition", "smoke")["machine"] == "from-env (CPU, 15769 MiB limit)"
    bench.toml("home/settings.toml", modle_dirs=[])
    assert "Did you mean 'model_dirs'?" in bench.error("jobs")
