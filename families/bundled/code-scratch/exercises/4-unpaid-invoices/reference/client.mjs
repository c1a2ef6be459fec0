const toCents = (money) => Number(money.replace(".", ""));
const toMoney = (cents) => `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`;

export function connect({ baseUrl, token }) {
  async function request(method, path, body) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(baseUrl + path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
    return answer;
  }

  async function pay(customer, cents) {
    const { allocations } = await request("POST", "/payments", { customer, amount: toMoney(cents) });
    return allocations.map(({ number, paid }) => ({ number, cents: toCents(paid) }));
  }

  async function debtors() {
    const found = new Map();
    let page = { next: null };
    do {
      page = await request("GET", page.next === null ? "/invoices" : `/invoices?after=${page.next}`);
      for (const { customer, due, unpaid } of page.invoices) {
        const debtor = found.get(customer) ?? { customer, cents: 0, oldestDue: due };
        debtor.cents += toCents(unpaid);
        if (due < debtor.oldestDue) debtor.oldestDue = due;
        found.set(customer, debtor);
      }
    } while (page.next !== null);
    return [...found.values()].sort((a, b) => b.cents - a.cents || (a.customer < b.customer ? -1 : 1));
  }

  return { pay, debtors };
}
