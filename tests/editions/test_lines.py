"""A value that many cases share is stored once, and no hash depends on that."""

import hashlib

from editions.lines import pack, unpack
from judges import exact_json
from tests.support.tickets import ticket

LONG, OTHER = "Route the ticket to a queue, with care.\t" * 3, "Write down what the customer wants from us. " * 3


def test_lines_come_back_whole_under_the_hash_of_their_plain_form():
    records = [{"system": system, "prompt": f"p{place}"} for place, system in enumerate([LONG, OTHER, LONG, "", OTHER])]
    for lines in ([(["id"], record) for record in records], [([], record) for record in records]):
        plain = "".join(exact_json.dumps([*leading, record] if leading else record) + "\n" for leading, record in lines)
        digest, blob = pack(lines)
        assert digest == hashlib.sha256(plain.encode()).hexdigest()
        assert list(unpack(blob)) == list(unpack(plain.encode())) == lines
        assert blob.count(b"Route the ticket") == 3


def test_a_list_of_labels_takes_no_room_for_each_case(bench):
    def stored_bytes(name, labels):
        bench.set(home=bench.folder / name)
        cases = [ticket(number, expected=labels[number % 2]) for number in range(300)]
        bench.run("edition", "freeze", name, "--family", bench.family(f"{name}-cases", cases, labels=labels), status=0)
        return sum(file.stat().st_size for file in (bench.folder / name).glob("labbench.db*"))

    labels = [f"queue_number_{number}" for number in range(500)]
    assert stored_bytes("many", labels) - stored_bytes("few", labels[:10]) < 20 * len("".join(labels))


def test_too_many_labels_are_refused(bench):
    table = bench.write("t.csv", "prompt,expected\n" + "".join(f"p{number},l{number}\n" for number in range(2001)))
    assert "more than 2,000 labels" in bench.error("family", "check", table, "--labels")
