"""The model `classifier`, through the command line."""

import csv
import random
import shutil

import pytest

from families import Lesson
from labbench.base.progress import Progress
from labbench.learning import labels
from labbench.learning.classifier import Learnt
from labbench.learning.encoder import Encoder
from labbench.models.encoders import DEFAULT_ENCODER, fetch_encoder
from tests.support.optional import long, outside_data
from tests.support.tickets import printed
from tests.support.topics import PHRASES, plain_classifier, topical, topics


@pytest.fixture(scope="module")
def encoder_files():
    return fetch_encoder(DEFAULT_ENCODER, DEFAULT_ENCODER, Progress())


def learnt(pairs, encoder=None):
    lessons = [Lesson(text, label, {"": label}) for text, label in pairs]
    return Learnt(lessons, encoder, Progress())


def accuracy(model, pairs):
    return 100 * sum(model.answer(text, is_practice=False)[0] == label for text, label in pairs) / len(pairs)


def test_it_takes_an_official_pass_with_a_gate_and_a_cost(bench, either_database):
    (result,) = bench.json("run", plain_classifier(bench), "--family", topics(bench, scored=90))["results"]
    assert (result["run"], result["score"], result["advice"], result["cases"]) == ("official-1", 100, "delegate", 90)
    assert result["seconds_per_correct"] > 0
    assert "It learnt from 30 practice cases, and can give only their labels." in result["caveats"]
    (turn,) = bench.json("show", "official-1", "t30")["cases"][0]["turns"]
    assert 0.9 < turn["confidence"] <= 1
    assert [message["role"] for message in turn["messages"]] == ["user"]
    bench.run("publish", "topics-1", "--out", "site", status=0)
    bench.run("export", "--out", "all", status=0)


def test_it_needs_no_set_up_and_knows_words_that_it_was_never_taught(bench):
    taught = [topical(number, practice=True) for number in range(30)]
    asked = [("Where is my plastic? The postman brought nothing.", "card"), ("Dollars to yen conversion?", "rate")]
    family = bench.family("f", [*taught, *({"prompt": text, "expected": label} for text, label in asked)])
    (result,) = bench.json("run", "classifier", "--family", family)["results"]
    assert (result["model"], result["score"]) == ("classifier", 100)
    assert bench.json("show", "official-1")["applied"]["encoder"] == DEFAULT_ENCODER


def test_it_never_learns_a_scored_case_even_in_other_letters(bench):
    cases = [topical(number, practice=True) for number in range(30)]
    cases += [{"prompt": "ZEBRA, quartz!", "expected": "fraud", "practice": True}]
    cases += [{"prompt": "zebra quartz", "expected": "fraud"}, topical(40)]
    family = bench.family("f", cases, labels=[*PHRASES, "fraud"])
    assert bench.json("run", plain_classifier(bench), "--family", family)["results"][0]["score"] == 50


def test_other_practice_cases_make_another_model_and_other_scored_ones_do_not(bench):
    def model_hash(cases):
        family = bench.family("f", cases, labels=list(PHRASES))
        return bench.json("run", plain_classifier(bench), "--family", family)["results"][0]["model_hash"]

    cases = [topical(number, practice=number < 30) for number in range(36)]
    first = model_hash(cases)
    assert model_hash([*cases[::-1], topical(50)]) == first
    assert model_hash([*cases, topical(50, practice=True)]) != first
    corrected = bench.family("f", [topical(0, practice=True, expected="pin"), *cases[1:]], labels=list(PHRASES))
    bench.run("edition", "amend", "f-1", "--family", corrected, "--reason", "a wrong label", status=0)
    assert bench.json("run", plain_classifier(bench), "--edition", "f-1")["results"][0]["model_hash"] != first


def test_it_learns_several_fields_several_labels_and_null(bench):
    def case(number):
        dice = random.Random(number)
        wanted, is_urgent = sorted(dice.sample(list(PHRASES), dice.randint(0, 2))), number % 2 == 0
        text = " and ".join(dice.choice(PHRASES[label]) for label in wanted) or "hello there"
        expected = {"topics": wanted, "speed": "urgent" if is_urgent else None}
        prompt = f"{number}: {text}, {'please hurry' if is_urgent else 'take your time'}"
        return {"prompt": prompt, "expected": expected, "practice": number < 120}

    closed = {"topics": list(PHRASES), "speed": ["urgent", "slow"]}
    family = bench.family("f", map(case, range(150)), labels=closed, unordered=["topics"])
    assert bench.json("run", plain_classifier(bench), "--family", family)["results"][0]["score"] == 100


@pytest.mark.parametrize(
    "answers",
    [
        [0, 1, 2],
        [True, False, False],
        ["1", "02", "null"],
        ["卡", "密码", "汇率"],
        [["b"], ["c", "b", "a"], []],
        [{"tags": ["b", "a"]}, {"tags": ["c"]}, {"tags": None}],
    ],
    ids=str,
)
def test_it_answers_in_the_form_and_order_of_the_key(bench, answers):
    cases = [topical(number, practice=number < 30, expected=answers[number % 3]) for number in range(45)]
    assert (
        bench.json("run", plain_classifier(bench), "--family", bench.family("f", cases))["results"][0]["score"] == 100
    )


def test_a_family_that_is_no_closed_list_is_omitted_and_not_lost(bench):
    families = ["--family", topics(bench), bench.sums(30, practice=0.3)]
    results = bench.json("run", plain_classifier(bench), *families)["results"]
    assert {result["family"]: result["verdict"] for result in results} == {"topics": "meets", "sums": "omitted"}
    assert "closed list" in results[0]["omitted_because"]


def test_what_it_cannot_do_is_refused_with_the_cause(bench):
    assert "--practice 0.3" in bench.error("run", "classifier", "--family", topics(bench, practice=0))
    assert "closed list" in bench.error("run", "classifier", "--family", bench.sums(30, practice=0.3))
    hot = bench.toml("hot.toml", weights="classifier", temperature=1)
    assert "only setting is encoder" in bench.error("run", hot, "--family", topics(bench))
    nowhere = bench.toml("nowhere.toml", weights="classifier", encoder="missing")
    assert "is no encoder" in bench.error("run", nowhere, "--family", topics(bench))
    run = bench.json("run", plain_classifier(bench), "--family", topics(bench))["results"][0]["run"]
    for command in (["diagnose", run, "--set", "temperature=1"], ["recipe", run, "--out", "r"], ["fit", "classifier"]):
        assert "classifier" in bench.error(*command)
    assert f"labbench apply {run}" in bench.error("recipe", run, "--out", "r")


def test_the_sheet_does_not_advise_tuning_it(bench):
    cases = [topical(number, practice=number < 30) for number in range(40)]
    cases[-1]["expected"] = "pin"
    bench.run("run", plain_classifier(bench), "--family", bench.family("f", cases), status=0)
    said = printed(bench, "report", "f-1")
    assert "1 content" in said
    assert "tune" not in said


@long
def test_an_encoder_in_a_folder_is_known_by_its_files(bench, encoder_files):
    folder = bench.folder / "encoder"
    folder.mkdir()
    (folder / "model.onnx").symlink_to(encoder_files.model)
    shutil.copy(encoder_files.tokenizer, folder)
    model = bench.toml("own.toml", weights="classifier", encoder="encoder")
    bench.run("model", "add", "own", model, status=0)
    assert bench.json("run", "own", "--family", topics(bench))["results"][0]["score"] == 100
    (folder / "tokenizer.json").write_text("{}")
    assert "has changed" in bench.error("run", "own", "--family", topics(bench, practice=31))
    assert "does not work as an encoder" in bench.error("run", model, "--family", topics(bench))


def test_a_practice_case_is_answered_as_if_it_had_not_been_learnt():
    pairs = [(topical(number)["prompt"], topical(number)["expected"]) for number in range(30)]
    model = learnt([*pairs, ("zebra quartz", "fraud")])
    assert model.answer("zebra quartz", is_practice=False)[0] == "fraud"
    assert model.answer("zebra quartz", is_practice=True)[0] != "fraud"


def test_a_labels_own_words_count_as_one_of_its_cases():
    model = learnt([("where is it", "card_arrival"), ("I cannot remember it", "forgotten_pin")])
    assert model.answer("where is my forgotten pin", is_practice=False)[0] == "forgotten_pin"


def test_of_too_many_lessons_every_label_keeps_some(monkeypatch):
    monkeypatch.setattr(labels, "MOST_LESSONS", 50)
    lessons = [Lesson(f"text {number}", "rare" if number == 7 else "usual", {}) for number in range(1000)]
    places = labels.chosen_places(lessons)
    assert (len(places), 7 in places) == (50, True)


def banking(name, count, seed=0):
    with (outside_data("data/banking77") / f"{name}.csv").open(newline="") as file:
        return random.Random(seed).sample([tuple(row) for row in csv.reader(file)][1:], count)


@long
def test_it_routes_real_tickets_from_1000_rows(encoder_files):
    assert accuracy(learnt(banking("train", 1000), Encoder(encoder_files)), banking("test", 1000)) >= 83


@long
@pytest.mark.parametrize("first_letter", ["b", "а", "ა"])
def test_in_a_language_that_the_encoder_lacks_it_is_no_worse_than_ngrams(encoder_files, first_letter):
    """A cipher keeps all that n-grams can use, and takes away the meaning."""
    cipher = {ord("a") + place: ord(first_letter) + place for place in range(26)}
    taught, asked = (
        [(text.lower().translate(cipher), label) for text, label in banking(name, 500)] for name in ("train", "test")
    )
    assert accuracy(learnt(taught, Encoder(encoder_files)), asked) >= accuracy(learnt(taught), asked) - 1
