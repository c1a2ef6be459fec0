export class CatalogueError extends Error {
  constructor(status, { message, field }) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

// Prices are texts with two places. Arithmetic is done in whole cents.
const toCents = (price) => Number(price.replace(".", ""));
const toPrice = (cents) => `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`;
const productPath = (sku) => `/products/${encodeURIComponent(sku)}`;

export class CatalogueClient {
  #baseUrl;
  #cache = new Map();

  constructor(baseUrl) {
    this.#baseUrl = baseUrl;
  }

  // Fetched once, and then served from the cache until this client writes something.
  async product(sku) {
    if (!this.#cache.has(sku)) this.#cache.set(sku, await this.#json("GET", productPath(sku)));
    return this.#cache.get(sku);
  }

  // Runs on every keystroke in the order form, so it uses only the cached product.
  // It gives the total that a retail quote for this one item would have.
  async estimate(sku, quantity) {
    const product = await this.product(sku);
    return toPrice(toCents(product.price) * quantity);
  }

  quote(items, group = "retail") {
    return this.#json("POST", "/quote", { items, group });
  }

  putProduct(sku, name, price) {
    return this.#write("PUT", productPath(sku), { name, price });
  }

  reprice(percent) {
    return this.#write("POST", "/reprice", { percent });
  }

  async #write(method, path, body) {
    const result = await this.#json(method, path, body);
    this.#cache.clear();
    return result;
  }

  async #json(method, path, body) {
    const response = await fetch(this.#baseUrl + path, { method, body: body && JSON.stringify(body) });
    const result = await response.json();
    if (!response.ok) throw new CatalogueError(response.status, result);
    return result;
  }
}
