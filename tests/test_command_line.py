import pytest


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("run --family cases.csv starter", "Put the models first"),
        ("report office.toml", "edition freeze office.toml"),
        ("run starter --family cases.csv", "the column 'accept' would be ignored"),
        ("run starter --family folder", "has no cases.jsonl"),
    ],
)
def test_a_slip_gets_its_remedy(bench, arguments, remedy):
    bench.write("cases.csv", "prompt,expected,accept\nHello?,yes,y\n")
    bench.write("folder/family.toml", "")
    assert remedy in bench.error(*arguments.split())


def test_an_unknown_device_is_bad_input(bench):
    bench.set(device="gpu")
    assert "LABBENCH_DEVICE" in bench.error("fit", bench.model())


def test_asking_again_raises_a_waiting_jobs_priority_and_never_lowers_it(bench):
    command = ("enqueue", bench.model(), "--edition", bench.edition(), "--priority")
    assert [bench.json(*command, rank)["priority"] for rank in (1, 9, 0)] == [1, 9, 9]
