import hashlib
import json
import re
import shutil
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import docx
import pytest
from PIL import Image

from families import ReadOptions, read_families
from families.generators.long_context.folder import read_documents
from families.generators.long_context.manuals import PERL, read_manuals
from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.downloads import documents
from labbench.models import tokenizer
from tests.support.optional import ROOT, need

LABELLED = re.compile(
    r"^\[Documento? (\w+) \| \w+: (\d+) \| [\w ]+: (\w+)\]\n(.*?)\n\[(?:End of document|Fin del documento)\]$",
    re.DOTALL | re.MULTILINE,
)
BUILD = ("family", "build", "long-context")


def solve(prompt):
    """Each generated question's answer and depth, from nothing but the prompt."""
    found = list(LABELLED.finditer(prompt))
    codes, texts = [match[1] for match in found], [" ".join(match[4].split()) for match in found]
    lowered, copies = [text.lower() for text in texts], {match[1]: int(match[2]) for match in found}
    assert len(copies) == len(found)
    solved = {}
    for key, question in re.findall(r"^(q\d+): (.*)$", prompt[found[-1].end() :], re.MULTILINE):
        quoted = re.findall("“(.*?)”", question)
        if len(quoted) == 3:
            (at,) = [n for n, text in enumerate(lowered) if all(word.lower() in text for word in quoted)]
            assert all(sum(word.lower() in text for text in lowered) > 1 for word in quoted)
            offset = lowered[at].index(min(map(str.lower, quoted), key=lowered[at].count))
        elif quoted:
            (at,) = [n for n, text in enumerate(texts) if quoted[0] in text]
            offset = texts[at].index(quoted[0])
        else:
            continue
        if len(quoted) == 2:
            (other,) = [n for n, text in enumerate(texts) if quoted[1] in text and n != at]
            answer = copies[codes[at]] + copies[codes[other]]
        elif question.startswith(("Find", "Busca")):
            answer = copies[found[at][3]]
        else:
            answer = codes[at + question.startswith(("Which document comes", "¿Qué documento va"))]
        depth = (found[at].start(4) + len(found[at][4]) * offset / len(texts[at])) / found[-1].end()
        solved[key] = (str(answer), depth)
    return solved


def answers(prompt):
    return {key: answer for key, (answer, _) in solve(prompt).items()}


def tokens(case):
    return tokenizer.yardstick_tokens(f"{case.material['system']}\n\n{case.material['prompt']}")


@pytest.fixture(scope="module")
def fetch(user_cache):
    fetch = partial(documents.fetch_package, user_cache, Progress())
    try:
        fetch(PERL)
    except FaultError as error:
        need(False, str(error))
    return fetch


@pytest.fixture(scope="module")
def bundled(fetch):
    return read_families("long-context", reading=ReadOptions(fetch=fetch))


@pytest.fixture(scope="module")
def measured():
    need(tokenizer.yardstick_tokens("") is not None, "the yardstick's vocabulary cannot be fetched")


def test_bundled_answers_follow_from_the_prompt_and_cover_its_depth(bundled):
    for case in (case for family in bundled for case in family.cases):
        solved = solve(case.material["prompt"])
        assert {key: answer for key, (answer, _) in solved.items()} == case.key["expected"]
        depths = sorted(depth for _, depth in solved.values())
        # Bands are in tokens and these depths in characters, hence the margin.
        assert depths == pytest.approx([0.05 + band / 10 for band in range(10)], abs=0.08)


def test_bundled_cases_hold_whole_documents_once_and_nothing_else(bundled, fetch):
    files = {path.read_bytes().strip() for path in fetch(PERL).glob("lib/perl5/core_perl/pod/*.pod")}
    for case in (case for family in bundled for case in family.cases):
        texts = [match[4].encode() for match in LABELLED.finditer(case.material["prompt"])]
        assert len(set(texts)) == len(texts) >= 15
        assert set(texts) <= files
        assert len(LABELLED.sub("", case.material["prompt"])) < 4000


def test_bundled_lengths_come_close_to_their_names_and_never_above(bundled, fetch, measured):
    assert [family.terms.length_tokens for family in bundled] == [80_000, 120_000, 160_000, 200_000, 248_000]
    for family in bundled:
        assert family.name == f"long-context-{family.terms.length_tokens // 1000}k"
        assert all(0.98 <= tokens(case) / family.terms.length_tokens <= 1 for case in family.cases)
    assert all(tokenizer.yardstick_tokens(manual.text) == manual.tokens for manual in read_manuals(fetch))


def test_bundled_bytes_depend_on_the_seed_alone(bundled, fetch):
    prompts = "".join(case.material["prompt"] for family in bundled for case in family.cases)
    assert hashlib.sha256(prompts.encode()).hexdigest()[:16] == "c16e4e27e34bca90"
    (private,) = read_families("long-context-80k", reading=ReadOptions(fetch=fetch, seed=2))
    assert private.cases[0].key["expected"] == answers(private.cases[0].material["prompt"])
    assert private.cases[0].key != bundled[0].cases[0].key


@pytest.fixture
def channel(tmp_path):
    """A folder that is served in the place of conda-forge."""
    (tmp_path / "channel/linux-64").mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/channel"
        server.shutdown()


def test_a_package_with_another_hash_is_discarded(channel, tmp_path):
    (tmp_path / "channel/linux-64" / f"{PERL.name}-{PERL.version}-{PERL.build}.conda").write_bytes(b"other")
    with pytest.raises(FaultError, match=f"{hashlib.sha256(b'other').hexdigest()}, and must have {PERL.sha256}"):
        documents.fetch_package(tmp_path / "cache", Progress(), PERL, channel)
    assert {path.suffix for path in (tmp_path / "cache/documents").iterdir()} <= {".lock"}


def test_offline_a_fetched_package_is_found_and_another_is_explained(fetch, user_cache, tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        gone = f"http://127.0.0.1:{refusing.getsockname()[1]}/channel"
        fetch(PERL)
        assert (documents.fetch_package(user_cache, Progress(), PERL, gone) / "info/licenses/Artistic").exists()
        with pytest.raises(FaultError, match=r"Cannot fetch perl 1 .* Check the network"):
            documents.fetch_package(tmp_path, Progress(), replace(PERL, version="1"), gone)


def letter(number):
    return (
        f"Dear customer,\n\nThank you for the order of {number + 2} office chairs, which is now on its way to you. "
        f"The invoice has the number F-{3100 + number} and comes to {number * 37 + 90}.50 euros. Payment is due "
        "within thirty days of delivery. Goods that arrive damaged must be reported to the carrier at once.\n"
    )


def carta(number):
    return (
        f"Estimado cliente:\r\n\r\nLe confirmamos el envío de {number + 2} sillas que pidió en la última campaña.\r\n"
        f"Factura: F-{3100 + number}\r\nImporte: {number * 37 + 90},50 €\r\nEl pago vence a los treinta días.\r\n"
    )


@pytest.fixture
def office(tmp_path):
    """Letters that differ only in their figures."""
    (tmp_path / "office").mkdir()
    for number in range(60):
        (tmp_path / f"office/{number}.txt").write_text(letter(number))
    return tmp_path / "office"


def test_builder_makes_a_family_for_each_length(bench, office, tmp_path, measured):
    built = bench.json(*BUILD, office, "--out", tmp_path / "mine", "--lengths", "4k,2500", "--cases", "2")
    families = read_families(str(tmp_path / "mine"))
    assert {family.name: family.terms.length_tokens for family in families} == {"mine-2500": 2500, "mine-4k": 4000}
    told = {family["name"]: [case["tokens"] for case in family["cases"]] for family in built["families"]}
    for family in families:
        assert told[family.name] == [tokens(case) for case in family.cases]
        for case in family.cases:
            assert 0.8 <= tokens(case) / family.terms.length_tokens <= 1
            assert answers(case.material["prompt"]) == case.key["expected"]
    bench.run("edition", "freeze", "mine-1", "--family", tmp_path / "mine", status=0)


def test_builder_asks_in_spanish_about_spanish_documents(bench, office, tmp_path, measured):
    for number in range(60):
        (office / f"{number}.txt").write_bytes(carta(number).encode("cp1252"))
    bench.json(*BUILD, office, "--out", tmp_path / "mio", "--lengths", "4000", "--encoding", "windows-1252")
    for case in read_families(str(tmp_path / "mio"))[0].cases:
        assert all(words in case.material["prompt"] for words in ("Indica su código", "última campaña"))
        assert answers(case.material["prompt"]) == case.key["expected"]
        assert tokens(case) <= 4000


def test_builder_takes_the_bundled_documents_without_a_folder(bench, fetch, user_cache, tmp_path, measured):
    bench.set(cache=user_cache)
    bench.json(*BUILD, "--out", tmp_path / "small", "--lengths", "2000,4000")
    for family in read_families(str(tmp_path / "small")):
        for case in family.cases:
            assert answers(case.material["prompt"]) == case.key["expected"]
            assert 0.85 <= tokens(case) / family.terms.length_tokens <= 1


def test_builder_names_what_it_passes_over_and_says_when_it_estimates(bench, office, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    Image.new("RGB", (200, 200), "grey").save(office / "scan.pdf")
    for name, text in {"copy.md": letter(1), "blank.txt": " ", "broken.docx": "no", "song.mp3": "la"}.items():
        (office / name).write_text(text)
    said = bench.finish(*BUILD, office, "--out", tmp_path / "mine", "--lengths", "2000")
    assert said.status == 0
    for words in ("scan.pdf: it comes", "copy.md: it has the same words as 1.txt", "blank.txt", "broken.docx", "mp3"):
        assert words in said.err
    assert "estimated from characters" in said.err
    assert "by an estimate" in said.out


def test_own_questions_are_asked_of_their_documents(bench, office, tmp_path):
    lease = docx.Document()
    lease.add_paragraph("The tenant may end the lease with notice of ninety days.")
    lease.save(office / "lease.docx")
    file = bench.write("q.csv", "Document;Question;Answer\nlease.docx;What notice?;ninety days\n7.txt;Number?;F-3107\n")
    bench.json(*BUILD, office, "--out", tmp_path / "mine", "--lengths", "3000", "--cases", "1", "--questions", file)
    (case,) = read_families(str(tmp_path / "mine"))[0].cases
    prompt, expected = case.material["prompt"], case.key["expected"]
    texts = {match[1]: match[4] for match in LABELLED.finditer(prompt)}
    own = dict(re.findall(r"^(q\d): About document (\w+):", prompt, re.MULTILINE))
    assert {expected[key] for key, code in own.items() if expected[key] in texts[code]} == {"ninety days", "F-3107"}
    assert answers(prompt) == {key: answer for key, answer in expected.items() if key not in own}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"document": "7.txt", "answer": "F-310"}, "line 2: the answer 'F-310' does not occur in 7.txt"),
        ({"document": "7.txt", "answer": 349}, "line 2: the answer '349' does not occur in 7.txt"),
        ({"document": "7.text", "answer": "euros"}, "Did you mean '7.txt'?"),
        ({"document": "7.txt"}, "line 2: there is no text for 'answer'"),
    ],
)
def test_a_question_that_its_document_does_not_bear_out_stops_the_build(bench, office, tmp_path, record, message):
    file = bench.write("q.jsonl", "\n" + json.dumps(record | {"question": "Which?"}))
    assert message in bench.error(*BUILD, office, "--out", tmp_path / "mine", "--lengths", "2000", "--questions", file)
    assert not (tmp_path / "mine").exists()


def test_builder_explains_what_it_cannot_build(bench, office, tmp_path):
    refusal = partial(bench.error, *BUILD, "--out", tmp_path / "mine")
    assert "For 80,000 tokens, the documents are too few" in refusal(office)
    assert "For 32,000 tokens, the documents are too few" in refusal(office, "--lengths", "2000,32k")
    assert "commas only between" in refusal(office, "--lengths", "80,000")
    assert "is not a folder" in refusal(office / "1.txt")
    for number in range(60):
        (office / f"{number}.txt").write_text(letter(number) * 20)
    assert "the documents are too long" in refusal(office, "--lengths", "2000")
    assert not (tmp_path / "mine").exists()
    assert "not an empty folder" in bench.error(*BUILD, office, "--out", office)


def test_a_folders_slides_and_outlook_mails_are_read(tmp_path):
    for name in ("deck.pptx", "mail.msg"):
        shutil.copy(ROOT / "tests/data/documents" / name, tmp_path)
    deck, mail = read_documents(tmp_path, len, print)
    assert ("Budget" in deck.text, "8 crates" in mail.text) == (True, True)
