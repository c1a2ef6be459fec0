import pytest


def test_a_sample_is_asked_as_it_stands_and_any_target_is_right(imported):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "The largest US city?"}]
    samples = [{"id": "ny", "input": messages, "target": ["New York", "NYC"]}, {"id": 7, "input": "6*7?", "target": 42}]
    made = imported("inspect", samples)
    assert [request.messages for request in made.requests] == [messages, [{"role": "user", "content": "6*7?"}]]
    assert [case.id for case in made.family.cases] == ["ny", "7"]
    assert [made.passes(reply) for reply in ("New York", "nyc", "Boston")] == [True, True, False]
    assert made.passes("42", case=1)
    assert not made.family.terms.answered_by


@pytest.mark.parametrize("choices", ["Mars,Venus,Pluto", "Mars Venus Pluto"])
def test_choices_are_lettered(imported, choices):
    made = imported("inspect", f'input,choices,target\nThe hottest?,"{choices}",B\n', name="in.csv")
    assert made.prompts[0].startswith("The hottest?\n\nA) Mars\nB) Venus\nC) Pluto\n")
    assert all(map(made.passes, ("B", "ANSWER: B", "B) Venus", "Venus")))
    assert not any(map(made.passes, ("A", "B) Mars", "Mars")))


def test_several_targets_among_choices_must_all_be_chosen(imported):
    made = imported("inspect", [{"input": "Even?", "choices": [2, 3, 4], "target": ["A", "C"]}])
    assert [made.passes(reply) for reply in ('["C", "A"]', '["A"]', '["A", "B", "C"]')] == [True, False, False]


def test_other_keys_are_named_as_a_field_spec_does(imported):
    samples = [{"question": "Capital of Peru?", "answer": "Lima (city)"}]
    assert "--column input=KEY" in imported("inspect", samples, refused=True)
    made = imported(
        "inspect", samples, "--column", "input=question", "--column", "target=answer", "--scorer", "includes"
    )
    assert (made.passes("I think of LIMA (city), on the coast."), made.passes("Lima city")) == (True, False)


def test_metadata_that_groups_the_samples_becomes_tags(imported):
    samples = [{"input": f"{n}+1?", "target": n + 1, "metadata": {"odd": n % 2, "row": n}} for n in range(4)]
    assert [case.tags for case in imported("inspect", samples).family.cases] == [["odd=0"], ["odd=1"]] * 2


@pytest.mark.parametrize(
    ("more", "said"),
    [({"files": {"a": "b"}}, "sandbox"), ({"target": ""}, "no target"), ({"choices": [5, 1], "target": 1}, "letter")],
)
def test_a_sample_that_cannot_be_judged_makes_no_case(imported, more, said):
    assert said in imported("inspect", [{"input": "Well?", "target": "x"} | more], refused=True)
