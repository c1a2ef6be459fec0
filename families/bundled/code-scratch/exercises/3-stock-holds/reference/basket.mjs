const withoutZeros = (entries) => Object.fromEntries(entries.filter(([, units]) => units !== 0));

export class Basket {
  #url;
  #wanted = new Map();

  constructor(baseUrl, order) {
    this.#url = `${baseUrl}/holds/${encodeURIComponent(order)}`;
  }

  add(sku, units) {
    this.#wanted.set(sku, (this.#wanted.get(sku) ?? 0) + units);
  }

  async reserve() {
    let held = Object.fromEntries(this.#wanted);
    while (Object.keys(held).length > 0) {
      const { most } = await this.#request("PUT", "", { body: { items: held }, expected: 409 });
      if (!most) break;
      held = withoutZeros(Object.entries({ ...held, ...most }));
    }
    if (Object.keys(held).length === 0) await this.#request("DELETE", "");
    const missing = withoutZeros([...this.#wanted].map(([sku, units]) => [sku, units - (held[sku] ?? 0)]));
    return { held, missing };
  }

  async checkout() {
    const { items } = await this.#request("POST", "/shipment", { expected: 404 });
    return items ?? null;
  }

  async #request(method, path, { body, expected } = {}) {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(this.#url + path, { method, headers, body: JSON.stringify(body) });
    const answer = response.status === 204 ? {} : await response.json();
    if (response.ok || response.status === expected) return answer;
    throw Object.assign(new Error(answer.error), { status: response.status });
  }
}
