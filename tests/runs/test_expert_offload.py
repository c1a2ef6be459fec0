"""A mixture of experts of 48 layers, on the stub card with its budget of 7,796 MiB."""

from tests.support.bench import wait_for
from tests.support.optional import long

LARGE = {"context_tokens": 32_768, "experts": 128, "base_mib": 12_000, "mib_per_step": 36, "mib_per_expert_layer": 200}


def family_of(bench, words):
    return bench.family(f"w{words}", [{"prompt": "7" + " word" * words, "expected": {"sum": 7}}], max_output_tokens=64)


@long
def test_the_fewest_layers_that_hold_the_edition_are_found_and_recorded(bench, gpu):
    model = bench.model(**LARGE)
    bench.finish("run", model, "--family", family_of(bench, 5000))
    (result,) = bench.json("report", "w5000-1")["results"]
    # 5,120 tokens take 720 MiB, so 24 layers leave 7,920 and 25 leave 7,720.
    assert (result["cpu_expert_layers"], result["context_tokens"], result["score"]) == (25, 22 * 256, 100)
    assert "the experts of 25 layers in host memory" in bench.run("report", "w5000-1").out
    assert "--n-cpu-moe 25" in " ".join(model.log("started")[-1]["started"])


@long
def test_a_stated_number_stands_and_a_dense_model_is_refused(bench, gpu):
    stated = bench.toml("s.toml", weights=bench.model(**LARGE), cpu_expert_layers=0)
    for model in (stated, bench.model("dense", **LARGE | {"experts": 0})):
        assert "at the smallest context" in bench.finish("fit", model).err


@long
def test_a_model_that_loads_but_cannot_hold_the_edition_is_offloaded_too(bench, gpu):
    model = bench.model(**LARGE | {"base_mib": 7500})
    found = [
        bench.finish("run", model, "--family", family_of(bench, words), "--json").json["results"][0]
        for words in (100, 5000)
    ]
    assert [(each["cpu_expert_layers"], each["context_tokens"]) for each in found] == [(0, 2048), (3, 24 * 256)]


@long
def test_a_resumed_pass_keeps_its_layers(bench, gpu):
    model = bench.model(**LARGE, hang_on="Add 2 ")
    model.hang()
    process = bench.spawn("run", model, "--family", bench.sums(2))
    wait_for(lambda: len(model.prompts) == 2)
    process.terminate()
    process.wait()
    model.hang(False)
    starts = len(model.log("started"))
    (result,) = bench.finish("run", model, "--family", "sums", "--json").json["results"]
    assert (result["run"], result["cpu_expert_layers"], len(model.log("started"))) == ("official-1", 22, starts + 1)
