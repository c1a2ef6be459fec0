"""What reading an upload says of the freeze to come, and how a file is recognised a month later."""

import io

import pytest

from labbench.actions import upload_previews, uploads
from labbench.actions.editions import list_editions
from labbench.base.progress import Progress
from tests.api.files import sums, zipped

OWN_TITLES = "Nr,Question,Sum"
OWN_COLUMNS = {"id": ["Nr"], "prompt": ["Question"], "expected": ["Sum"]}


def labelled(count, labels=("card", "pin")):
    return "prompt,expected\n" + "".join(f"Ticket {n},{labels[n % len(labels)]}\n" for n in range(count))


@pytest.fixture
def lab(bench):
    return bench.lab()


def read(lab, name, content, /, *, recall=False, **options):
    upload = uploads.store_upload(lab, name, io.BytesIO(content if isinstance(content, bytes) else content.encode()))
    return upload_previews.check(lab, Progress(), upload, options, recall=recall)


def freeze(lab, name, content, /, **options):
    return uploads.freeze(lab, Progress(), None, [read(lab, name, content, **options).id])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("my sums.csv", "my sums.csv"),
        ("Sums & más.csv", "sums & ma\u0301s.csv"),
        ("sums.csv", "sums (1).csv"),
    ],
)
def test_a_file_is_recognised_by_the_name_that_its_family_got(lab, first, later):
    (family,) = freeze(lab, first, sums(3, OWN_TITLES), column=OWN_COLUMNS).families
    again = read(lab, later, sums(4, OWN_TITLES), recall=True)
    assert (again.like, again.edition) == (family.name, f"{family.name}-2")


def test_a_file_is_recognised_though_its_family_was_given_another_name(lab):
    freeze(lab, "export.csv", sums(3, OWN_TITLES), column=OWN_COLUMNS, name="sums")
    assert read(lab, "export.csv", sums(4, OWN_TITLES), recall=True).edition == "sums-2"


def test_a_zip_is_recognised_by_its_table(lab):
    freeze(lab, "may.zip", zipped({"sums.csv": sums(3, OWN_TITLES)}), column=OWN_COLUMNS)
    assert read(lab, "june.zip", zipped({"sums.csv": sums(4, OWN_TITLES)}), recall=True).like == "sums"


def test_a_drafted_table_is_not_read_with_the_columns_of_its_source(lab):
    freeze(lab, "sums.csv", sums(3, OWN_TITLES), column=OWN_COLUMNS)
    drafted = "confirmed,drafted_by,prompt,expected\nyes,a,Add 1 and 1.,2\n"
    assert read(lab, "sums.csv", drafted, recall=True).like is None


def test_the_usual_share_is_foreseen_as_it_is_frozen(lab):
    family = read(lab, "tickets.csv", labelled(40), practice="usual")
    assert list_editions(lab) == {}
    (frozen,) = uploads.freeze(lab, Progress(), None, [family.id]).families
    assert (family.scored_cases, family.prospect.practice_cases) == (frozen.cases, frozen.practice_cases) == (28, 12)
    assert family.prospect.has_classifier


@pytest.mark.parametrize("share", ["0", "0.5"])
def test_the_usual_share_of_a_known_family_is_its_last(lab, share):
    freeze(lab, "tickets.csv", labelled(40), practice=share)
    family = read(lab, "tickets.csv", labelled(40), practice="usual")
    assert (family.practice, family.edition, family.is_new) == (float(share), "tickets-1", False)


def test_the_usual_share_gives_way_to_a_single_case(lab):
    assert read(lab, "sums.csv", sums(1), practice="usual").prospect.practice_cases == 0


def test_the_usual_share_gives_way_to_a_practice_column(lab):
    table = "prompt,expected,trial\nA,1,yes\nB,2,\nC,3,\nD,4,\nE,5,\nF,6,\n"
    family = read(lab, "t.csv", table, practice="usual", column={"practice": ["trial"]})
    assert (family.practice, family.prospect.practice_cases) == (0, 1)


@pytest.mark.parametrize(
    ("table", "changed", "cause"),
    [
        (labelled(12) + "Ticket 99,rate\n", {}, "another form"),
        (labelled(13), {"instructions": "Route it."}, "other instructions"),
        (labelled(13), {"max_output_tokens": 77}, "another length"),
    ],
)
def test_that_every_case_will_be_asked_again_is_said_before_the_freeze(lab, table, changed, cause):
    freeze(lab, "tickets.csv", labelled(12), labels_from=[""])
    warnings = read(lab, "tickets.csv", table, labels_from=[""], **changed).warnings
    assert [cause in warning for warning in warnings if "every case will be asked again" in warning] == [True]


def test_added_cases_alone_bring_no_such_warning(lab):
    freeze(lab, "tickets.csv", labelled(12), labels_from=[""])
    assert "asked again" not in str(read(lab, "tickets.csv", labelled(14), labels_from=[""]).warnings)


def test_a_table_with_a_corrected_answer_amends_its_edition(lab):
    freeze(lab, "sums.csv", sums(10), practice="usual")
    family = read(lab, "sums.csv", sums(10).replace(",102", ",7"), recall=True, practice="usual")
    assert (family.edition, family.has_other_answers) == ("sums-1", True)
    amendment = uploads.amend(lab, Progress(), "sums-1", family.id, "A slip.", None, dry_run=False, may_revert=False)
    assert [(change.id, change.before, change.after) for change in amendment.changes] == [("c2", "102", "7")]
    assert not read(lab, "sums.csv", sums(10).replace(",102", ",7"), recall=True).has_other_answers


@pytest.mark.parametrize(
    ("options", "untold"), [({}, [""]), ({"labels_from": [""]}, []), ({"instructions": "Say Card or PIN."}, [])]
)
def test_labels_that_no_model_is_told_are_pointed_out(lab, options, untold):
    assert read(lab, "tickets.csv", labelled(12), **options).untold_labels == untold
