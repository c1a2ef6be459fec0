import shutil

import pytest

from editions import Plan, to_blobs
from families import read_family

CASE = {"id": "a", "prompt": "Add 1 and 2.", "expected": {"sum": 3}}


def hashes(bench, case=CASE, **terms):
    frozen = to_blobs(Plan("e", [read_family(str(bench.family("f", [case], **terms)))]))
    return frozen.content_hash, frozen.key_hash


@pytest.mark.parametrize(
    ("case", "terms", "changed"),
    [
        ({"prompt": "Add 2 and 1."}, {}, (True, False)),
        ({"weight": 2}, {}, (True, False)),
        ({}, {"threshold": 90}, (True, False)),
        ({}, {"max_output_tokens": 9}, (True, False)),
        ({}, {"repetitions": 2}, (True, False)),
        ({}, {"instructions": "Be brief."}, (True, False)),
        ({"expected": {"sum": 4}}, {}, (False, True)),
        ({"accept": {"sum": ["three"]}}, {}, (False, True)),
        ({"weight": 1.0}, {"threshold": 80.0, "repetitions": 1}, (False, False)),
    ],
)
def test_one_hash_covers_what_the_model_faces_and_the_other_the_answers(bench, case, terms, changed):
    before, after = hashes(bench), hashes(bench, CASE | case, **terms)
    assert (before[0] != after[0], before[1] != after[1]) == changed


@pytest.mark.parametrize("terms", [{}, {"labels": ["yes", "no"]}])
@pytest.mark.parametrize(("echoes", "status"), [(1, 0), (2, 0), (20, 2)])
def test_a_few_texts_may_be_their_own_label(bench, terms, echoes, status):
    labels = ["yes", "no"] * 20
    prompts = [*labels[:echoes], *(f"Reply {number} of a customer." for number in range(echoes, 40))]
    cases = [{"id": str(n), "prompt": prompts[n], "expected": label} for n, label in enumerate(labels)]
    finished = bench.run("edition", "freeze", "e", "--family", bench.family("f", cases, **terms), status=status)
    assert ("only repeats the prompt" in " ".join(finished.err.split())) == bool(status)


@pytest.mark.parametrize(
    ("case", "flaw"),
    [
        ({"prompt": 'Reply with {"sum": 3}', "expected": {"sum": 3}}, "only repeats the prompt"),
        ({"prompt": "Say anything.", "expected": "x", "semantic_fields": ["*"]}, "only repeats the prompt"),
        (
            {"prompt": "x", "expected": {"why": ""}, "semantic_fields": ["why"]},
            "own expected answer is judged incorrect",
        ),
    ],
)
def test_a_case_that_cannot_tell_right_from_wrong_is_not_frozen(bench, case, flaw):
    message = bench.error("edition", "freeze", "e", "--family", bench.family("f", [CASE, case]))
    assert flaw in message
    assert "cases.jsonl, line 2" in message


@pytest.mark.usefixtures("either_database")
def test_an_edition_outlives_its_files_and_never_changes(bench, endpoint):
    bench.edition()
    bench.run("edition", "freeze", "e", "--family", "sums", status=0)
    assert "never changes" in bench.error("edition", "freeze", "e", "--family", bench.sums(4))
    shutil.rmtree(bench.folder / "sums")
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")["results"]
    assert (result["cases"], result["score"]) == (3, 100)


def test_a_family_gets_a_new_edition_only_when_its_content_changes(bench, endpoint):
    def edition_of(count):
        return bench.json("run", "m", "--base-url", endpoint.url, "--family", bench.sums(count))["edition"]

    assert [edition_of(count) for count in (2, 2, 3, 2)] == ["sums-1", "sums-1", "sums-2", "sums-1"]
    assert endpoint.prompts == [f"Add {n} and 100." for n in (1, 2, 3)]
    assert [result["cases"] for result in bench.json("report", "sums-2")["results"]] == [3]


def test_an_edition_file_names_families_relative_to_itself(bench):
    bench.sums(name="a")
    bench.toml("sub/mine.toml", families=["../a", "smoke-routing"], max_context=512)
    shown = bench.json("edition", "freeze", "sub/mine.toml")
    assert [family["name"] for family in shown["families"]] == ["a", "smoke-routing"]
    assert bench.json("edition", "show", "mine") == shown
    assert "Did you mean 'mine'?" in bench.error("report", "mien")


def test_several_families_follow_one_option(bench):
    shown = bench.json("edition", "freeze", "e", "--family", bench.sums(name="a"), bench.sums(name="b"))
    assert [family["name"] for family in shown["families"]] == ["a", "b"]
    assert "2 families named 'a'" in bench.error("edition", "freeze", "twice", "--family", "a", "a")
