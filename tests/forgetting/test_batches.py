"""A batch goes with all that quotes it, and its audits still count."""

import io

from labbench.actions import uploads as upload_actions
from labbench.base.progress import Progress
from labbench.catalog import uploads
from tests.api.files import zipped
from tests.forgetting.searching import MARKER, places_with
from tests.support.audits import answered, batch_of, break_promise, delegated_run, saved
from tests.support.batches import applied
from tests.support.optional import long
from tests.support.tickets import label_of, result_on, ticket, tickets


def forget(bench, name):
    return bench.json("forget", name, "--yes")


def secret_items(numbers):
    return "prompt,customer,attachment\n" + "".join(f"Ticket {n} of {MARKER},{MARKER},note.txt\n" for n in numbers)


def secret_batch(bench):
    bench.write("note.txt", MARKER)
    return applied(bench, bench.write("new.csv", secret_items(range(1000, 1008))), "--audit", 4)


def wrong_in(count, rows):
    first = min(int(row["prompt"].split()[1].rstrip(":")) for row in rows)
    return answered(rows, lambda number: label_of(number + (number < first + count)))


def test_a_batch_goes_with_its_uploads_and_leaves_its_run(bench, endpoint, either_database):
    def stored(name, content):
        return uploads.store(lab, name, io.BytesIO(content)).id

    delegated_run(bench, endpoint)
    lab, before = bench.lab(), bench.json("report", "tickets-1")["results"]
    record, rows = secret_batch(bench)
    items = stored("new.zip", zipped({"new.csv": secret_items(range(1000, 1008)), "note.txt": MARKER}))
    assert upload_actions.batch(lab, Progress(), items, {}, "official-1", None, None, 0).batch == record["batch"]
    returned = stored("back.csv", saved(bench, answered(rows)).read_bytes())
    assert upload_actions.audit(lab, Progress(), returned, None, [], learn=False).audited == 4
    assert bench.json("forget", "new.zip", status=2)["still_in"] == [record["batch"]]
    bench.run("export", status=0)
    notice = forget(bench, record["batch"])
    assert (notice["kind"], notice["still_in"], places_with(bench)) == ("batch", [], [])
    assert bench.json("report", "tickets-1")["results"] == before
    (bench.folder / "out.csv").unlink()
    assert secret_batch(bench)[0]["batch"] != record["batch"]
    assert "was forgotten on" in bench.error("audit", "back.csv")


@long
def test_an_edition_takes_its_batches_and_names_what_was_learnt_from_them(bench, endpoint, either_database):
    delegated_run(bench, endpoint)
    record, rows = secret_batch(bench)
    learnt = bench.json("audit", saved(bench, answered(rows)), "--learn")["edition"]
    assert bench.json("forget", record["batch"], status=2)["still_in"] == [learnt]
    notice = forget(bench, "tickets-1")
    assert (record["batch"] in notice["goes"][1], notice["still_in"]) == (True, [learnt])
    assert bench.json("run", "m", "--base-url", endpoint.url, "--edition", learnt)["results"][0]["looks"] == 2
    forget(bench, learnt)
    assert places_with(bench) == []


def test_forgetting_a_bad_month_does_not_put_the_alarm_off(bench, endpoint):
    delegated_run(bench, endpoint)
    record, rows = batch_of(bench, range(1000, 1004), 4)
    assert bench.json("audit", saved(bench, wrong_in(4, rows)))["promise"] == "holds"
    forget(bench, record["batch"])
    _, rows = batch_of(bench, range(2000, 2004), 4)
    audit = bench.json("audit", saved(bench, wrong_in(4, rows)), status=3)
    assert (audit["wrong"], [batch["forgotten"] for batch in audit["tasks"][0]["batches"]]) == (8, [True, False])


@long
def test_a_broken_promise_outlasts_its_edition(bench, endpoint):
    delegated_run(bench, endpoint)
    break_promise(bench)
    forget(bench, "tickets-1")
    assert result_on(bench, endpoint, tickets(bench, 90, name="renamed"))["automatic_share"] == 0


@long
def test_cases_that_were_forgotten_before_an_alarm_are_not_new_after_it(bench, endpoint):
    delegated_run(bench, endpoint)
    larger = bench.family("tickets", map(ticket, range(200)), instructions="Route the ticket.")
    result_on(bench, endpoint, larger)
    forget(bench, "tickets-2")
    break_promise(bench)
    assert result_on(bench, endpoint, larger)["automatic_share"] == 0
