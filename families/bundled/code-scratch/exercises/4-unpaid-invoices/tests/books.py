import tempfile
from contextlib import contextmanager

import labkit
from serving import ServerTest

TOKEN = "token-for-tests"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


def invoice(number, amount="10.00", customer="c-1", due="2031-03-10"):
    return {"number": number, "customer": customer, "amount": amount, "due": due}


def serve_ledger(path):
    return labkit.serve("python3", "server.py", "{port}", path, env={"LEDGER_TOKEN": TOKEN})


class LedgerTest(ServerTest):
    """Tests on the shared server have customers and numbers of their own."""

    @contextmanager
    def start(self):
        with tempfile.TemporaryDirectory() as folder, serve_ledger(f"{folder}/ledger") as url:
            yield url

    def use_an_empty_ledger(self):
        self.url = self.enterContext(self.start())

    def add(self, *arguments):
        return self.call(201, "POST", "/invoices", invoice(*arguments), SIGNED).json()

    def get(self, path):
        return self.call(200, "GET", path, headers=SIGNED).json()
