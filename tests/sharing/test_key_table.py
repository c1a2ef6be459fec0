"""A family's download freezes to the same cases and key."""

import csv
import tomllib
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from families import FamilyError, read_family, template_files, write_folder
from families.readers.tables.downloaded import as_toml
from labbench.actions.sharing import get_key_table
from tests.api.files import finished, picture, send, zipped
from tests.catalog.test_carried_corrections import TOOLS, correct
from tests.support.optional import long


def download(bench, form="xlsx"):
    name, content = get_key_table(bench.lab(), "e", None, form)
    (bench.folder / "saved").mkdir(exist_ok=True)
    (path := bench.folder / "saved" / name).write_bytes(content)
    return path


def hashes(record):
    return record["edition_hash"], record["key_hash"]


def round_trip(bench, form="xlsx", *, elsewhere=True):
    """Freeze the download of the edition e in a new lab, and give its layout."""
    before, path = bench.json("edition", "show", "e"), download(bench, form)
    assert "nothing to amend" in bench.error("edition", "amend", "e", "--family", path, "--reason", "None.")
    if elsewhere:
        bench.set(home=bench.folder / "elsewhere")
    assert hashes(bench.json("edition", "freeze", "again", "--family", path)) == hashes(before)
    if path.suffix != ".zip":
        return "table"
    return "lines" if "cases.jsonl" in zipfile.ZipFile(path).namelist() else "table and files"


def freeze(bench, source, *options):
    bench.run("edition", "freeze", "e", "--family", source, *options, status=0)


TABLES = {
    "labels": (
        "prompt,expected,tags,weight\nOne.,a,x|y,2\nTwo.,b,,\n=1+1,-b,x,0.5\n",
        ["--labels", "expected", "--instructions", 'Route it.\n\nSay """one""" \\ word.', "--threshold", "70.5"],
    ),
    "amounts": (
        "id,prompt,expected.Total,expected.due,expected.code,accept.code\n"
        '007,One.,"$1,204.50",3 May 2024,00317,A 1|B\nb,Two.,$1.099,,12,\nc,Three.,n/a,2024-05-04,x,\n',
        ["--decimal", "point"],
    ),
    "commas": ("prompt;expected.total;expected.vat\nOne.;1.204,50;19%\nTwo.;-1,099;7%\nThree.;3;7%\n", []),
    "blanks": ("prompt,expected\nOne.,5\nTwo.,\nThree.,7\n", ["--blank", "null"]),
    "truths": ("prompt,expected.ok\nOne.,TRUE\nTwo.,falso\n", []),
    "lists": (
        "prompt,expected\nOne.,a|b\nTwo.,b\nThree.,\n",
        ["--list", "expected", "--labels", "expected", "--blank", "null"],
    ),
    "ledger": (
        "id,prompt,expected.total,expected.lines.name,expected.lines.price,expected.lines.day\n"
        "a,One.,3.50,Tea,1.50,2024-01-02\na,One.,3.50,Bun,2.00,2024-01-03\nb,Two.,1,Tea,1,2024-01-04\n",
        [],
    ),
    "rules": ("prompt,contains,regex,max_words\nWrite one.,refund|sorry,,50\nWrite two.,,^a|b,\n", []),
    "marks": ("prompt,expected,p\nOne.,a,yes\nTwo.,b,\nThree.,a,\n", ["--column", "practice=p"]),
    "share": ("prompt,expected\n" + "".join(f"Ticket {n}.,{'ab'[n % 2]}\n" for n in range(9)), ["--practice", "0.3"]),
    "drafted": ("confirmed,drafted_by,prompt,expected\nyes,m,One.,a\nyes,,Two.,b\n", []),
    "document": ("prompt,attachment,expected\nWho?,note.txt,Ann\nWhen?,note.txt,noon\n", []),
}


@long
@pytest.mark.parametrize("form", ["xlsx", "csv"])
@pytest.mark.parametrize("name", TABLES)
def test_a_table_comes_back_as_one_table(bench, name, form):
    text, options = TABLES[name]
    bench.write("note.txt", "Ann comes\nat noon.\n")
    freeze(bench, bench.write("t.csv", text), *options)
    assert round_trip(bench, form) == "table"


def asked(*answers, **more):
    return [{"prompt": f"Case {n}.", "expected": answer} | more for n, answer in enumerate(answers)]


CALL = {"name": "f", "arguments": {"n": 1}}
TURNS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"file": "a.png"}, "Look."]},
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "done"},
]
FAMILIES = {
    "family's rules": (
        "table",
        asked({"name": "Ann", "n": 1.5, "why": "So."}, {"name": "Bo", "n": 2, "why": "As."}),
        {"similar": {"name": 0.9}, "tolerance": {"n": 1}, "semantic_fields": ["why"], "exact": True, "score": "fields"},
    ),
    "row's rules": (
        "table",
        [
            *asked({"n": 1, "l": ["a"]}, tolerance={"n": 0.01}, allow_extra=["l"]),
            {"prompt": "B.", "expected": {"n": 2, "l": []}},
        ],
        {"instructions": " Keep\r\nthis. ", "trim_instructions": False, "description": "Odd.", "repetitions": 2},
    ),
    "free text": ("table", asked({"a": 1}, {"a": 2}), {"check": {"note": {"contains": ["x"]}}}),
    "rules of both": (
        "table",
        [
            {"prompt": "A.", "contains": ["x", "y|z"], "max_words": 9},
            {"prompt": "B.", "regex": "^b"},
            {"prompt": "C.", "contains": "c"},
        ],
        {"check": {"not_contains": ["refund"], "regex": "[.]$", "max_words": 80}},
    ),
    "mixed types": ("table", asked({"a": "7"}, {"a": 7}, {"a": ""}, {"a": {"b": [1]}}), {"describe_fields": False}),
    "other fields": ("lines", asked({"a": 1}, {"b": "x"}, "plain", [1]), {"tolerance": {"a": 0.5}}),
    "spaces": ("lines", [{"prompt": " e\u0301\r\n\x00\u202e", "expected": "#N/A"}], {}),
    "budgets": ("lines", asked("a", "b", max_output_tokens=9, enforced_schema={"type": "string", "maxLength": 5}), {}),
    "turns": ("lines", asked("a", "b", earlier_turns=TURNS), {"shared_turns": 2}),
    "images": ("table and files", asked("red", "grey", attachments=["a.png", "scan.tiff"]), {}),
    "image last": ("lines", [{"prompt": ["See", {"file": "a.png"}], "expected": "red"}], {}),
    "pages": ("table and files", asked("red", attachments=["a.pdf"]), {"pdf_pages": "images"}),
    "sql": (
        "table and files",
        asked("SELECT n\nFROM t", "SELECT -n FROM t"),
        {"kind": "sql", "database": "db.sql", "instructions": "Query."},
    ),
    "calls": (
        "lines",
        [*asked([CALL, CALL], accept={"1.n": [2]}), {"prompt": "None.", "expected": []}],
        {"kind": "calls", "tools": TOOLS, "tolerance": {"n": 0.5}},
    ),
    "promptfoo": (
        "lines",
        [
            {
                "prompt": "A.",
                "assertions": [{"type": "contains", "value": "zebra", "weight": 2}],
                "threshold": 0.5,
                "tags": ["t"],
            }
        ],
        {"kind": "promptfoo"},
    ),
}


def beside(bench):
    bench.write("f/db.sql", "CREATE TABLE t (n); INSERT INTO t VALUES (2);")
    (bench.folder / "f/a.png").write_bytes(picture())
    Image.new("RGB", (40, 40), "red").save(bench.folder / "f/a.pdf")
    Image.new("1", (40, 40)).save(bench.folder / "f/scan.tiff")


@long
@pytest.mark.parametrize("name", FAMILIES)
def test_an_odd_family_comes_back_alike(bench, name):
    layout, cases, terms = FAMILIES[name]
    beside(bench)
    freeze(bench, bench.family("f", cases, **terms))
    assert round_trip(bench) == layout


def test_a_scan_in_four_greys_is_not_prepared_twice(bench):
    noise = Image.effect_noise((2100, 200), 99).convert("1")
    folder = bench.family("f", asked("noise", attachments=["scan.png"]))
    noise.save(folder / "scan.png")
    freeze(bench, folder)
    packed = zipfile.ZipFile(download(bench))
    assert Image.open(packed.open(packed.namelist()[-1])).mode == "P"
    assert round_trip(bench) == "table and files"


@long
@pytest.mark.parametrize(
    ("answers", "terms"), [([None, "a"], {}), ([None, "a"], {"blank": "null", "labels": ["a", "b"]})]
)
def test_a_family_with_its_own_check_is_frozen_on_the_machine(bench, sandbox, answers, terms):
    bench.write("f/check.py", "def check(case, answer):\n    return answer == case['word']\n")
    freeze(bench, bench.family("f", asked(*answers, word="a"), judge="check.py", **terms))
    assert round_trip(bench) == "lines"


@pytest.mark.parametrize(
    "name",
    [
        *("smoke-orders", "smoke-routing", "sidecar"),
        *(pytest.param(name, marks=long) for name in ("inbox", "invoices", "policy", "reconciliation", "speed")),
    ],
)
def test_a_bundled_family_comes_back_alike(bench, name):
    freeze(bench, name)
    assert round_trip(bench)


@long
@pytest.mark.parametrize("kind", ["calls", "fields", "labels", "sql", "text"])
def test_a_template_comes_back_alike(bench, kind):
    write_folder(bench.folder / "f", template_files(kind))
    freeze(bench, "f")
    assert round_trip(bench)


def test_generated_images_are_known_again_in_their_lab(bench):
    freeze_file = bench.toml("e.toml", families=["scans"], first_cases=2)
    bench.run("edition", "freeze", freeze_file, status=0)
    assert round_trip(bench, elsewhere=False)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        (
            "prompt,expected.n,expected.day\nOne.,4.50,\nTwo.,,2024-05-04\n",
            {"1": {"n": "5", "day": "2024-01-02"}, "2": {"n": "6"}},
        ),
        ("prompt,expected\nOne.,a\nTwo.,\n", {"2": {"": "b"}}),
        ("prompt,expected.n,expected.m\nOne.,1,\n", {"1": {"m": "2"}}),
    ],
)
def test_a_corrected_table_asks_for_the_form_that_was_frozen(bench, text, typed):
    freeze(bench, bench.write("t.csv", text), "--blank", "null")
    correct(bench, "e", typed=typed)
    assert round_trip(bench) == "table"


def test_a_key_that_was_typed_in_another_order_comes_back_alike(bench):
    freeze(bench, bench.family("f", asked({"a": 1, "b": 2}, {"a": 3, "b": 4})))
    correct(bench, "e", typed={"1": '{"expected": {"b": 5, "a": 1}}'})
    assert round_trip(bench)


def edited(bench, change):
    path = download(bench, "csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    titles = list(rows[0])
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, titles)
        writer.writeheader()
        writer.writerows(change(rows))
    return str(path)


def test_an_edited_answer_loses_the_spellings_of_the_old_one(bench):
    freeze(bench, bench.write("t.csv", "prompt,expected.n,expected.to,accept.to\nOne.,$4.50,Ann,Anne\nTwo.,$2,Bo,\n"))
    changes = [{"expected.n": "5"}, {"accept.to": "Bob"}]
    path = edited(bench, lambda rows: [row | change for row, change in zip(rows, changes, strict=True)][::-1])
    assert [case.key for case in read_family(path).cases] == [
        {"expected": {"n": 2, "to": "Bo"}, "accept": {"n": ["$2", "2"], "to": ["Bob"]}},
        {"expected": {"n": 5, "to": "Ann"}, "accept": {"n": ["5"], "to": ["Anne"]}},
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows[1:], "lost its text"),
        (lambda rows: [rows[0] | {"labbench.family": 'judge = "x.py"'}], "cannot declare 'judge'"),
        (lambda rows: [rows[0] | {"labbench.family": 'answer_form = \'{"schemas": [{"items": 1}]}\''}], "answer_form"),
        (lambda rows: [rows[0] | {"labbench.rules": '{"expected": 1, "accept": 1}'}], "Restore the cell"),
    ],
)
def test_a_damaged_download_is_refused(bench, change, said):
    freeze(bench, bench.sums())
    with pytest.raises(FamilyError, match=said):
        read_family(edited(bench, change))


def test_no_cell_expects_any_text(bench):
    freeze(bench, bench.write("t.csv", TABLES["rules"][0]))
    text = download(bench, "csv").read_text()
    assert "any text" not in text
    assert ",refund|sorry," in text


def test_a_message_names_the_file_inside_the_zip(bench):
    Path("t.zip").write_bytes(zipped({"in/t.csv": "prompt,expected\nOne.,\n"}))
    assert bench.error("family", "check", "t.zip").startswith("t.zip/in/t.csv, line 2")


@long
@pytest.mark.parametrize("name", ["turns", "sql", "calls", "row's rules"])
def test_an_upload_takes_the_download_back(bench, name):
    _, cases, terms = FAMILIES[name]
    beside(bench)
    freeze(bench, bench.family("f", cases, **terms))
    service = bench.serve()
    response = service.get("/editions/e/table")
    family = finished(service, send(service, response.headers["content-disposition"].split("'")[-1], response.content))
    again = finished(service, service.post("/editions", json={"families": [family["id"]]}))
    assert hashes(again) == hashes(service.get("/editions/e").json())


@pytest.mark.parametrize("told", [{}, {"lists_of_labels": ["x"]}])
def test_a_download_keeps_whether_models_are_told_to_give_all_labels(bench, told):
    cases = asked({"x": ["a", "b"]}, {"x": ["b"]})
    freeze(bench, bench.family("f", cases, labels={"x": ["a", "b"]}, unordered=["x"], **told))
    assert round_trip(bench) == "table"


def test_a_declarations_labels_take_one_line():
    declared = {"labels": {"": ["a,", "[b", "c"]}}
    assert (tomllib.loads(as_toml(declared)), as_toml(declared).count("\n")) == (declared, 2)


def test_a_declaration_keeps_the_lines_of_its_instructions():
    declared = {"instructions": "Route it,\n  then [\n  stop."}
    assert tomllib.loads(as_toml(declared)) == declared
