"""Files that are kept without being read."""

from io import BytesIO

import pytest

from labbench.actions import forgetting, uploads
from labbench.actions.stored_uploads import list_stored, store_files
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from tests.support.audits import delegated_run
from tests.support.reviews import sums_draft


def stored(lab, *names):
    return store_files(lab, [(name, BytesIO(f"Ticket 1000: {name}".encode())) for name in names])


def test_the_same_files_in_another_order_are_the_same_upload(bench):
    lab = bench.lab()
    assert stored(lab, "a.eml", "b.eml").upload == stored(lab, "b.eml", "a.eml").upload
    assert [upload.file for upload in list_stored(lab)] == ["2 files.zip"]


@pytest.mark.parametrize(("other", "said"), [("a.eml", "Two files are named"), ("b.zip", "a zip among other files")])
def test_files_that_cannot_lie_together_are_refused(bench, other, said):
    with pytest.raises(BadInputError, match=said):
        stored(bench.lab(), "a.eml", other)


@pytest.mark.parametrize("names", [["a.eml"], ["a.eml", "b.txt"]])
def test_documents_become_the_items_of_a_batch(bench, endpoint, names):
    delegated_run(bench, endpoint)
    lab = bench.lab()
    batch = uploads.batch(lab, Progress(), stored(lab, *names).upload, {}, "official-1", None, None, 0)
    assert batch.items == len(names)
    assert [use.name for use in list_stored(lab)[0].used_for] == [batch.batch]


def test_the_table_of_a_draft_goes_with_it_even_if_it_was_never_read(bench, endpoint):
    name, lab = sums_draft(bench, endpoint, 2), bench.lab()
    uploads.store_draft(lab, name)
    forgetting.forget(lab, name, "draft")
    assert list_stored(lab) == []
