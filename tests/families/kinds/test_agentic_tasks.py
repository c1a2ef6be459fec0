"""The bundled agentic tasks: each can be solved, none by doing nothing, and every check catches a mistake."""

import pytest

from families import judge_case, read_family
from families.kinds.agentic import script_answers
from judges import Outcome
from tests.support.optional import long

FAMILY = read_family("agentic")
CASES = {case.id: case for case in FAMILY.cases}
CHECKS = {(case.id, check["name"]): check for case in FAMILY.cases for check in case.key["checks"]}

# A text is run after the reference. A pair is an edit of the reference.
MISTAKES = {
    "inbox-sorting": {
        "invoices": "mv review/scan-0043.txt filed/invoices/2026",
        "contracts-and-applications": "mv review/cleaning-final.txt filed/contracts",
        "duplicates-and-review": "rm duplicates/*",
        "inbox-emptied": "cp review/* inbox",
        "archive-untouched": ("if target.exists()", "if False"),
    },
    "sales-report": {
        "revenue": ('sorted(open("corrections.txt"))', 'sorted(open("corrections.txt"), reverse=True)'),
        "order-counts": ('not row.get("test")', "True"),
        "unassigned": "echo S-112 >> unassigned.txt",
        "sources-untouched": "sed -i s/1020.00/120.00/ exports/shop-2026-04-02.csv",
    },
    "contactos": {
        "people": ("cambios.get(correo, correo)", "correo"),
        "details": ('reversed(f["Fecha"].split("/"))', 'f["Fecha"].split("/")'),
        "phones": ('r"^00"', 'r"^0034"'),
        "without-address": "sed -i /Rosa/d sin_correo.txt",
        "sources-untouched": "sed -i /Pablo/d listas/clientes.csv",
    },
    "facturas": {
        "renamed-copies": ("{mes:02}-{int(dia):02}", "{int(dia):02}-{mes:02}"),
        "index": "sed -i s/doc02/doc06/ indice.csv",
        "totals": "sed -i s/580.80/380.80/ indice.csv",
        "left-out": "sed -i /doc06/d descartes.txt",
        "sources-untouched": ("shutil.copyfile", "shutil.move"),
    },
    "renewal-letters": {
        "recipients": ('"withdrawn" not in note', "True"),
        "letters": ("<= 2016", "< 2016"),
        "skipped": "echo M12,resigned >> skipped.csv",
        "sources-untouched": "sed -i /M07/d members.csv",
    },
    "timesheets": {
        "paid-hours": ('"2026-03-09" <= day <= "2026-03-15"', "True"),
        "overtime": ("max(0, total", "max(-99, total"),
        "breaches": ('9 if day >= "2026-03-12" else 10', "10"),
        "sources-untouched": "sed -i /23:00/d sheets/E3.csv",
    },
    "outage": {
        "cause": "sed -i s/CHG-202/CHG-203/ incident.json",
        "window": (' and entry["user"] != "probe"', ""),
        "impact": ('failed[entry["req"]]', "failed[len(failed)]"),
        "sources-untouched": "sort -u -o logs/gw1.log logs/gw1.log",
    },
    "billing-bug": {
        "invoices": ("share(cents, percent, 100)", "round(cents * percent / 100)"),
        "regression-test": "cp tests/test_invoice.py tests/test_regression.py",
        "old-tests": "sed -i s/:02d// deskbill/money.py",
        "documents-untouched": "sed -i s/up/down/ README.md",
        "tests-untouched": "sed -i s/37800/37801/ tests/test_invoice.py",
    },
    "rename-api": {
        "new-api": "echo 'from .rates import calc' > parcels/__init__.py",
        "callers": "sed -i s/shipping_cost/calc/ scripts/price_list.py",
        "deprecated-alias": ("shipping_cost(w, zone, express)", "shipping_cost(w, zone)"),
        "usage-guide": "sed -i s/weight_kg/w/ docs/usage.md",
        "old-tests": "sed -i s/calc/shipping_cost/ parcels/customs.py",
        "others-untouched": "sed -i s/calc/shipping_cost/ CHANGELOG.md",
        "tests-untouched": "sed -i s/calc/shipping_cost/ tests/test_parcels.py",
    },
    "config-migration": {
        "sites": ('not old.getboolean("site", "enabled")', "False"),
        "connections": ("verify_tls=not ", "verify_tls="),
        "schedules": ("every[-1], 60", 'every[-1], 60 if "m" in every else 1'),
        "notifications": ('.replace(",", " ").split()', '.split(",")'),
        "sources-untouched": "rm sites/*.ini",
    },
    "filtro-fechas": {
        "filters": ("<= opciones.hasta]", "< opciones.hasta]"),
        "errors": ("parser.error(", "raise SystemExit("),
        "documented": "sed -i /--hasta/d README.md",
        "old-behaviour": ("default=date.min", "default=date(2026, 2, 1)"),
        "data-untouched": "sed -i s,2026-02-10,10/02/2026, datos/2026.csv",
        "tests-untouched": "rm tests/test_informes.py",
    },
    "docs-links": {
        "targets": ("headings.get((target, anchor), anchor)", "anchor"),
        "removed-pages": ("        return None", '        target = "archive/pager.md"'),
        "text-kept": "sed -i 's,(install.md),(../start/install.md),' docs/guide/alerts.md",
        "records-untouched": "sed -i s,docs/alerts,docs/guide/alerts, archive/pager.md",
    },
}
SIDE_RESULTS = {"inbox-emptied", "without-address", "left-out", "usage-guide", "documented"}

# As another worker might write it: rows reversed and quoted, CRLF, a byte order mark, no last line end.
RESTYLE = r"""
cat > restyle.py <<'PY'
import csv, io, json, sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    text = path.read_text("utf-8")
    if path.suffix == ".csv":
        header, *rows = csv.reader(io.StringIO(text))
        out = io.StringIO()
        csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([header, *reversed(rows)])
        text = out.getvalue().replace('.00"', '"').replace('.50"', '.5"')
    elif path.suffix == ".json":
        text = json.dumps(json.loads(text), indent=2, sort_keys=True).replace('Z"', '+00:00"')
    elif len(path.parts) == 1:
        text = "\n".join(reversed(text.splitlines()))
    path.write_text(text.strip(), "utf-8-sig", newline="\r\n")
PY
python restyle.py"""
OTHER_WAYS = {
    "inbox-sorting": "mkdir filed/invoices/2024 && rmdir inbox && ls -R > filing-log.txt",
    "sales-report": f"{RESTYLE} report.csv unassigned.txt",
    "contactos": f"{RESTYLE} contactos.csv sin_correo.txt",
    "facturas": f"{RESTYLE} indice.csv descartes.txt",
    "renewal-letters": f"{RESTYLE} skipped.csv letters/*",
    "timesheets": f"{RESTYLE} hours.csv breaches.csv",
    "outage": f"{RESTYLE} incident.json",
    "docs-links": "sed -i 's,(start/,(./start/,; s,(#quiet,(alerts.md#quiet,' docs/index.md docs/guide/alerts.md",
}
TOKEN_EFFORTS = {
    "inbox-sorting": "mkdir review && mv inbox/* review",
    "sales-report": "echo region,orders,revenue > report.csv && touch unassigned.txt",
    "contactos": "echo correo,nombre,empresa,telefono > contactos.csv && touch sin_correo.txt",
    "facturas": "mkdir archivo && echo archivo,origen,total > indice.csv && touch descartes.txt",
    "renewal-letters": "mkdir letters && cp templates/adult.txt letters/M01.txt && echo id,reason > skipped.csv",
    "timesheets": "echo id,paid_hours,overtime_hours > hours.csv && echo id,date,rule > breaches.csv",
    "outage": "echo {} > incident.json",
    "billing-bug": "touch tests/test_regression.py",
    "rename-api": "echo 'shipping_cost(2)' > docs/usage.md",
    "config-migration": "for site in bergen cork evora graz; do cp conf/demo.toml conf/$site.toml; done",
    "filtro-fechas": "echo '| --desde | --hasta |' >> README.md",
    "docs-links": "echo > docs/config.md",
}


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    return tmp_path_factory.mktemp("references")


@pytest.fixture(autouse=True)
def _prove_each_reference_once(bench, references):
    bench.set(cache=references)


def judged(task, script, sandbox):
    return judge_case(FAMILY.terms, CASES[task], script_answers(script), sandbox)


def reference(task):
    return CASES[task].key["reference"]


def problems(verdict):
    return {check["name"]: check["problem"] for check in verdict.detail["checks"] if check["problem"]}


def test_every_task_protects_its_sources_and_every_check_has_a_mistake():
    assert {task for (task, _), check in CHECKS.items() if check.get("untouched")} == set(CASES)
    assert {(task, name) for task, names in MISTAKES.items() for name in names} == set(CHECKS)


@long
@pytest.mark.parametrize("task", CASES)
def test_the_reference_scores_100(task, sandbox):
    verdict = judged(task, reference(task), sandbox)
    assert (problems(verdict), verdict.parts_correct) == ({}, 100)


@pytest.mark.parametrize("task", CASES)
def test_doing_nothing_scores_0(task, sandbox):
    assert judged(task, ":", sandbox).parts_correct == 0


@long
@pytest.mark.parametrize("task", CASES)
def test_a_token_effort_scores_0(task, sandbox):
    assert judged(task, TOKEN_EFFORTS[task], sandbox).parts_correct == 0


@long
@pytest.mark.parametrize(("task", "check"), CHECKS)
def test_a_check_catches_its_mistake(task, check, sandbox):
    mistake = MISTAKES[task][check]
    script = f"{reference(task)}\n{mistake}" if isinstance(mistake, str) else reference(task).replace(*mistake)
    verdict = judged(task, script, sandbox)
    assert check in problems(verdict)
    # Neither a script that crashed nor a guard that was never unlocked shows that the check works.
    assert not any(word in problems(verdict)[check] for word in ("there is no file", "counts only once"))
    if CHECKS[task, check].get("invalidates"):
        assert verdict.outcome is Outcome.INVALID
    elif check not in SIDE_RESULTS:
        assert verdict.outcome is Outcome.INCORRECT


@long
def test_billing_a_day_beyond_the_month_is_caught(sandbox):
    edit = ("min(end + timedelta(days=1), following)", "min(end, following) + timedelta(days=1)")
    assert list(problems(judged("billing-bug", reference("billing-bug").replace(*edit), sandbox))) == ["invoices"]


@long
@pytest.mark.parametrize("task", OTHER_WAYS)
def test_another_valid_way_scores_100(task, sandbox):
    # If the restyling fails, nothing is left to score.
    verdict = judged(task, f"{reference(task)}\n{OTHER_WAYS[task]} || rm -r ./*", sandbox)
    assert (problems(verdict), verdict.parts_correct) == ({}, 100)
