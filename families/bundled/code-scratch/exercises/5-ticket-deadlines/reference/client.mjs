export class ConflictError extends Error {
  constructor(current) {
    super(`ticket ${current.id} was changed by someone else`);
    this.current = current;
  }
}

async function request(url, options) {
  const response = await fetch(url, options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export async function update(baseUrl, ticket, change) {
  const url = `${baseUrl}/tickets/${ticket.id}`;
  const headers = { "Content-Type": "application/json", "If-Match": `"${ticket.version}"` };
  try {
    return await request(url, { method: "PATCH", headers, body: JSON.stringify(change) });
  } catch (error) {
    if (error.status !== 412) throw error;
  }
  const current = await request(url);
  const field = "status" in change ? "status" : "priority";
  if (current[field] === change[field]) return current;
  if (current[field] === ticket[field]) return update(baseUrl, current, change);
  throw new ConflictError(current);
}

export async function board(baseUrl, now) {
  const columns = { overdue: [], today: [], later: [] };
  for (const { id, due } of await request(`${baseUrl}/queue`)) {
    const isToday = due.slice(0, 10) === now.slice(0, 10);
    columns[due < now ? "overdue" : isToday ? "today" : "later"].push(id);
  }
  return columns;
}
