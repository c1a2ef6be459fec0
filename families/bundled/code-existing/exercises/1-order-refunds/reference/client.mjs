export class ShopError extends Error {
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export class ShopClient {
  constructor(baseUrl) {
    this.baseUrl = baseUrl;
  }

  createOrder(lines, discountPercent = 0) {
    return this.#request("POST", "/orders", { lines, discount_percent: discountPercent });
  }

  order(orderId) {
    return this.#request("GET", `/orders/${orderId}`);
  }

  async orders(status) {
    const query = status ? `?status=${encodeURIComponent(status)}` : "";
    return (await this.#request("GET", `/orders${query}`)).orders;
  }

  pay(orderId) {
    return this.#request("POST", `/orders/${orderId}/pay`);
  }

  ship(orderId) {
    return this.#request("POST", `/orders/${orderId}/ship`);
  }

  refund(orderId, sku, quantity) {
    return this.#request("POST", `/orders/${orderId}/refunds`, { sku, quantity });
  }

  async refunds(orderId) {
    return (await this.#request("GET", `/orders/${orderId}/refunds`)).refunds;
  }

  async #request(method, path, body) {
    const response = await fetch(this.baseUrl + path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const result = await response.json();
    if (!response.ok) throw new ShopError(response.status, result.error, result.message);
    return result;
  }
}
