// The figures that a month's cost rests on. They are kept for each task, and the address carries them for a link.

import { html, useId, useLayoutEffect, useMemo } from "../../lib/html.js";
import { useKept } from "../../lib/kept.js";
import { to } from "../../lib/routes.js";
import { Fold } from "../../parts/layout.js";

const MOST = 1e12;
const FIGURES = {
  volume: { label: "Items a month", least: 1, isWhole: true },
  hourly_cost: { label: "An hour's cost" },
  manual_minutes: { label: "Minutes to do one" },
  review_minutes: { label: "Minutes to check one" },
  error_cost: { label: "An error's cost", isRare: true },
  hardware_price: { label: "The hardware's price", isRare: true },
  catch_rate: { label: "Share of errors that a check finds", most: 1, isRare: true },
};

function faultIn(name, text) {
  const { label, least = 0, most = MOST, isWhole } = FIGURES[name];
  const value = (isWhole ? /^\d+$/ : /^\d*\.?\d*$/).test(text.trim()) ? Number(text) : NaN;
  // Where a point parts the thousands, a card for 2.000 does not cost two.
  if (value <= most && /^[1-9]\d{0,2}\.\d{3}$/.test(text.trim())) {
    return `“${label}” could mean two things. Write ${text.trim().replace(".", "")}, or give two decimals at most.`;
  }
  if (value >= least && value <= most) return null;
  if (isWhole) return `“${label}” must be a whole number above 0, such as 2000.`;
  return `“${label}” must be a number ${most === MOST ? "such as 1.5" : `from 0 to ${most}, such as 0.9`}.`;
}

const filled = (typed = {}) => Object.entries(typed).filter(([, text]) => text.trim() !== "");

// A cost without one of the typed figures would mislead, so a fault in one holds them all back.
function whyUnused(typed, defaults) {
  const given = filled(typed);
  const fault = given.map(([name, text]) => faultIn(name, text)).find(Boolean);
  if (fault) return `${fault} Until then, your figures are not used.`;
  const lacksVolume = !defaults.volume && !given.some(([name]) => name === "volume");
  return given.length > 0 && lacksVolume ? "Give the items a month too." : null;
}

// In the address, a figure is for all of the edition's tasks, or it is named FAMILY.FIGURE.
function inAddress(params, families) {
  const of = (family) => Object.keys(FIGURES).map((name) => [name, params[`${family}.${name}`] ?? params[name]]);
  const given = families.map((family) => [family, of(family).filter(([, text]) => text)]);
  return Object.fromEntries(
    given.filter(([, figures]) => figures.length > 0).map(([family, figures]) => [family, Object.fromEntries(figures)]),
  );
}

export function useWorkload({ edition, family, tasks, params }) {
  const [kept, setKept] = useKept("monthly figures", {});
  const families = edition.families.map(({ name }) => name);
  const defaultsOf = (name) => tasks.find((task) => task.family === name)?.workload ?? {};

  // A link's figures count from the first drawing, and replace the kept ones.
  const arrival = useMemo(() => ({ figures: inAddress(params, families) }), [params]);
  const byTask = { ...kept, ...arrival.figures };
  useLayoutEffect(() => {
    arrival.figures = {};
    setKept(byTask);
  }, [arrival]);
  const typedOf = (name) => (Object.hasOwn(byTask, name) ? byTask[name] : {});

  function type(name, text) {
    const typed = { ...typedOf(family), [name]: text };
    setKept({ ...byTask, [family]: typed });
    const figures = families.flatMap((task) =>
      filled(task === family ? typed : typedOf(task)).map(([figure, value]) => [`${task}.${figure}`, value]),
    );
    // Unlike a change of the hash, this brings no new params, which could overwrite the next keystroke.
    history.replaceState(null, "", to("results", { edition: edition.name, family, ...Object.fromEntries(figures) }));
  }

  const request = { per_family: [] };
  for (const task of families.filter((name) => !whyUnused(typedOf(name), defaultsOf(name)))) {
    for (const [name, text] of filled(typedOf(task))) {
      if (name !== "hardware_price") request.per_family.push(`${task}.${name}=${Number(text)}`);
      else if (task === family) request.hardware_price = Number(text);
    }
  }
  const [typed, defaults] = [typedOf(family), defaultsOf(family)];
  return { family, typed, defaults, type, request, unusedBecause: whyUnused(typed, defaults) };
}

// It is a text input, since one for numbers would hide a slip such as "1,5" as an empty value.
function FigureInput({ name, workload: { typed, defaults, type } }) {
  const id = useId();
  const text = typed[name] ?? "";
  return html`<div class="field">
    <label for=${id}>${FIGURES[name].label}</label>
    <input
      id=${id}
      inputmode=${FIGURES[name].isWhole ? "numeric" : "decimal"}
      autocomplete="off"
      value=${text}
      placeholder=${defaults[name] ?? ""}
      aria-invalid=${(text.trim() !== "" && !!faultIn(name, text)) || null}
      onInput=${(event) => type(name, event.currentTarget.value)}
    />
  </div>`;
}

export function WorkloadInputs({ workload, currency, notes }) {
  const { family, typed, defaults, unusedBecause } = workload;
  const names = Object.keys(FIGURES);
  const rare = names.filter((name) => FIGURES[name].isRare);
  const inputs = (shown) =>
    html`<div class="fields">${shown.map((name) => html`<${FigureInput} name=${name} workload=${workload} />`)}</div>`;
  const hints = [
    currency && `Money is in ${currency}.`,
    names.some((name) => defaults[name] != null) && "A grey figure is the lab's setting.",
  ];
  return html`<section class="your-figures" aria-label="Your figures">
    <h2>Your figures</h2>
    <p class="note">${["The cost follows as you type.", ...hints].filter(Boolean).join(" ")}</p>
    ${inputs(names.filter((name) => !rare.includes(name)))}
    <${Fold}
      title="Errors and hardware"
      keep="rare figures of ${family}"
      isOpenAtFirst=${rare.some((name) => name in typed || defaults[name] != null)}
    >
      ${inputs(rare)}
    <//>
    <p class="note error" role="status">${unusedBecause}</p>
    <ul class="caveats">${notes.map((note) => html`<li>${note}</li>`)}</ul>
  </section>`;
}
