// Taking files from a person: by a drop, or from the browser's dialog.

import { useListener } from "../lib/events.js";
import { figure, MIB } from "../lib/format.js";
import { html, useId, useState } from "../lib/html.js";
import { useSummary } from "../lib/lab.js";
import { Alert, Aside } from "./layout.js";

const MOST_FILES = 1000;

// A browser would leave the page for a file that is dropped beside its place.
export function useStrayDrops() {
  const ignore = (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault();
  useListener("dragover", ignore);
  useListener("drop", ignore);
}

// `onFiles` is given only what the daemon would take. With `isFilled`, it is small, since it has a file already.
export function DropZone({ title, takesSeveral = false, isFilled = false, onFiles, children }) {
  const id = useId();
  const mostMib = useSummary().upload_mib;
  const [refusal, setRefusal] = useState(null);

  function whyRefused(files) {
    if (files.length > 1 && !takesSeveral) return "Give one file at a time. Several that belong together go in a zip.";
    if (files.length > MOST_FILES) return `That is more than ${figure(MOST_FILES)} files. Put them in one zip.`;
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (bytes > mostMib * MIB) return `That is more than ${figure(mostMib)} MiB, which is the limit. Split it up.`;
    return null;
  }

  function take(files) {
    const reason = whyRefused(files);
    setRefusal(reason);
    if (!reason && files.length > 0) onFiles(files);
  }

  function onDrop(event) {
    event.preventDefault();
    const { files, items } = event.dataTransfer;
    const hasFolder = [...items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    if (hasFolder) setRefusal("A folder cannot be dropped. Zip it first.");
    else take([...files]);
  }

  function onChange({ currentTarget: input }) {
    take([...input.files]);
    input.value = ""; // or the same file, once corrected, could not be chosen again
  }

  return html`
    <div>
      <input type="file" id=${id} class="unseen" multiple=${takesSeveral} onChange=${onChange} />
      <label class="drop ${isFilled ? "filled" : ""}" for=${id} onDrop=${onDrop}>
        <strong>${title}</strong>
        <${Aside}>${children}<//>
      </label>
    </div>
    ${refusal && html`<${Alert}>${refusal}<//>`}
  `;
}
