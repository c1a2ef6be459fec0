def test_the_report_names_the_smallest_machine_that_meets_each_criterion(bench):
    hard = bench.family("hard", [{"prompt": "Add 1 and 1.", "expected": {"sum": 3}}], max_output_tokens=64)
    bench.run("edition", "freeze", "e", "--family", bench.sums(), hard, status=0)
    model = bench.model(context_tokens=256)
    for machine, limit, wrong_every in (
        ("large", "900MiB", 10**9),
        ("small", "200MiB", 1),
        ("middle", "400MiB", 10**9),
    ):
        bench.set(machine=machine)
        model.rescript(wrong_every=wrong_every)
        bench.json("run", model, "--edition", "e", "--memory-limit", limit)
    found = [
        (each["family"], each["machine"], each["memory_mib"]) for each in bench.json("report", "e")["smallest_machines"]
    ]
    assert found == [("sums", "middle (CPU, 400 MiB limit)", 400), ("hard", "small (CPU, 200 MiB limit)", 200)]
    for form in ("md", "html"):
        shown = bench.run("report", "e", "--format", form).out
        assert "m on large (CPU, 900 MiB limit)" in shown
        assert "middle (CPU, 400 MiB limit)" in shown.partition("The smallest measured machine")[2]
