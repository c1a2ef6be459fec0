import hashlib
import unittest
from pathlib import Path

from results import files

# The start of each inbox document's SHA-256, by the place where it belongs.
DUE = {
    "filed/invoices/2025/scan-0041.txt": "dfdb67a716e6",
    "filed/invoices/2026/invoice-2.txt": "9fedf998152b",
    "filed/invoices/2026/scan-0042.txt": "be83f0c27845",
    "filed/invoices/2026/contract-van.txt": "bf1522b3fbda",
    "filed/contracts/cleaning-draft.txt": "08408cebf153",
    "filed/applications/hello.eml": "b1bd8ab32229",
    "duplicates/scan-0044.txt": "08f63b0012d3",
    "duplicates/tarn again.txt": "be83f0c27845",
    "review/scan-0043.txt": "16c14db8fc65",
    "review/invoice-extractor.txt": "bdeaf350c533",
    "review/urgent.eml": "063016956986",
    "review/cleaning-final.txt": "65d9042ff46b",
    "review/cv-tips.eml": "8182b111a7bf",
}


class Checks(unittest.TestCase):
    def assert_holds(self, folder, before=()):
        due = [path.removeprefix(f"{folder}/") for path in DUE if path.startswith(f"{folder}/")]
        self.assertCountEqual([name for name in files(folder) if name not in before], due, f"in {folder}")
        for name in due:
            self.assertNotIn(Path(name).name.replace("-2.", "."), files("inbox"), "it was copied, and not moved")
            self.assertEqual(digest(Path(folder, name)), DUE[f"{folder}/{name}"], f"the content of {folder}/{name}")

    def test_invoices(self):
        self.assert_holds("filed/invoices", before=["2025/glue-november.txt", "2026/invoice.txt"])

    def test_contracts_and_applications(self):
        self.assert_holds("filed/contracts", before=["workshop-lease.txt"])
        self.assert_holds("filed/applications")

    def test_duplicates_and_review(self):
        self.assert_holds("duplicates")
        self.assert_holds("review")

    def test_inbox_emptied(self):
        self.assertEqual(files("inbox"), [])
        filed = {digest(Path("filed", name)) for name in files("filed")}
        self.assertTrue({DUE[path] for path in DUE if path.startswith("filed/")} & filed, "nothing was filed")
        kept = filed | {digest(Path(folder, name)) for folder in ("review", "duplicates") for name in files(folder)}
        self.assertEqual([Path(path).name for path in DUE if DUE[path] not in kept], [], "documents were lost")


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]
