// Queueing a job, or changing one, and the sentence that says what came of it.

import { post } from "./api.js";

export async function submit(path, body) {
  const response = await post(path, body);
  const job = await response.json();
  if (path.startsWith("/jobs/")) return `Job ${job.id} is ${job.state}.`;
  if (response.status !== 202) return `Job ${job.id} is this ${job.kind} already, and it is ${job.state}.`;
  const more = job.others.length > 0 ? `, and ${job.others.length} more` : "";
  return `Queued job ${job.id}, a ${job.purpose}${more}.`;
}
