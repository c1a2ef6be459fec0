export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class ExpensesClient {
  #baseUrl;
  #userId;

  constructor(baseUrl, userId) {
    this.#baseUrl = baseUrl;
    this.#userId = userId;
  }

  submit(title, cents, currency = "EUR") {
    return this.#send("POST", "/claims", { title, cents, currency });
  }

  claim(claimId) {
    return this.#send("GET", `/claims/${claimId}`);
  }

  approve(claimId) {
    return this.#send("POST", `/claims/${claimId}/approve`);
  }

  reject(claimId, note) {
    return this.#send("POST", `/claims/${claimId}/reject`, { note });
  }

  pay(claimId) {
    return this.#send("POST", `/claims/${claimId}/pay`);
  }

  async #send(method, path, body) {
    const headers = { "Content-Type": "application/json", "X-User": this.#userId };
    const response = await fetch(this.#baseUrl + path, { method, headers, body: body && JSON.stringify(body) });
    const result = await response.json();
    if (!response.ok) throw new ApiError(response.status, result.error);
    return result;
  }
}
