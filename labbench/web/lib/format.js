// Values as text. What was not measured is a dash, never a zero.

export const DASH = "–";
export const MIB = 1024 * 1024;

export function figure(value, decimals = 0) {
  if (value == null) return DASH;
  // One notation whatever the browser's language, so that 8,192 reads as it does in the terminal.
  const notation = new Intl.NumberFormat("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    roundingMode: "halfEven",
  });
  return notation.format(value.toFixed(100)); // from its exact digits, so that 1.005 also rounds as it does there
}

export const amount = (value, unit, decimals) => (value == null ? DASH : `${figure(value, decimals)} ${unit}`);
export const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;
export const words = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const machineOf = (record) => record.machine ?? (record.anywhere ? "any machine" : "remote endpoint");
export const limitOf = (name) => ({ model: "the model", cap: "a cap" })[name] ?? name ?? DASH;

// Rounded down, so that a score below the threshold never reads as the threshold.
export const score = (value) => (value == null ? DASH : figure(Math.floor(value * 10 + 1e-9) / 10, 1));

// Three significant figures, as in the daemon's views.
export const significant = (value) =>
  figure(value, value ? Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(value)))) : 0);

export const points = (value) => (value == null ? DASH : String(Math.floor(value * 1000 + 1e-9) / 1000));

export function duration(seconds) {
  if (seconds == null) return DASH;
  if (seconds > 0 && seconds < 0.01) return "under 0.01 s";
  if (seconds < 10) return `${Number(seconds.toFixed(2))} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function moment(iso, timeZone) {
  if (iso == null) return DASH;
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" };
  try {
    return new Date(iso).toLocaleString("en-GB", { ...parts, timeZone, timeZoneName: timeZone && "short" });
  } catch {
    return moment(iso, "UTC"); // the daemon may know a zone that this browser does not
  }
}

export function passes(repetitions) {
  return repetitions > 1 ? `${repetitions} declared repetitions` : "one pass";
}

export const progressText = ({ phase, detail, done, total }) =>
  `${capitalised(phase)}${phase === "waiting" && detail ? ":" : ""} ${detail}`.trim() +
  (total ? `: ${Math.floor((100 * done) / total)}%` : "…");
