const toMinutes = (time) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
const twoDigits = (number) => String(number).padStart(2, "0");
const toTime = (minutes) => `${twoDigits(Math.floor(minutes / 60))}:${twoDigits(minutes % 60)}`;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class BookingClient {
  constructor(baseUrl) {
    this.baseUrl = baseUrl;
  }

  async #request(method, path, body) {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(this.baseUrl + path, { method, headers, body: JSON.stringify(body) });
    const answer = response.status === 204 ? null : await response.json();
    if (!response.ok) throw new ApiError(response.status, answer.error);
    return answer;
  }

  async book(room, booking) {
    return this.#request("POST", `/rooms/${room}/bookings`, booking);
  }

  async cancel(id) {
    try {
      await this.#request("DELETE", `/bookings/${id}`);
      return true;
    } catch (error) {
      if (error.status === 404) return false;
      throw error;
    }
  }

  async bookEarliest(rooms, { day, minutes, team }) {
    let best = null;
    for (const room of rooms) {
      const { free } = await this.#request("GET", `/rooms/${room}/days/${day}`);
      const gap = free.find(({ start, end }) => toMinutes(end) - toMinutes(start) >= minutes);
      if (gap && (!best || gap.start < best.start)) best = { room, start: gap.start };
    }
    if (!best) return null;
    return this.book(best.room, { day, start: best.start, end: toTime(toMinutes(best.start) + minutes), team });
  }
}
