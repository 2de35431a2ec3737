/** Translating a file that is chosen or dropped, and offering its translation for download. */

import * as api from "./api.js";
import { currentChoice } from "./choice.js";
import { byId, fillList } from "./dom.js";
import { run } from "./tasks.js";

function showFile({ name, content, summary, problems = [] }) {
  const link = byId("download");
  const bytes = Uint8Array.from(atob(content), (each) => each.charCodeAt(0));
  URL.revokeObjectURL(link.href);
  // With any type that a browser shows, a translated HTML file could run as a page of this origin.
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.textContent = `Download ${name}`;
  byId("file-summary").textContent = summary;
  fillList("file-problems", problems);
  byId("file-result").hidden = false;
}

export function translateFile(file) {
  byId("result").hidden = byId("file-result").hidden = true;
  return run(`Translating ${file.name}…`, async (signal) => {
    showFile(await api.translateFile(file, currentChoice().options, signal));
    return `Translated ${file.name}.`;
  });
}

/** Calls `action` with each file that is chosen, or dropped anywhere on the page. */
export function onFile(action) {
  const input = byId("file");
  byId("choose-file").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files.length) action(input.files[0]);
    input.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const { types, files } = event.dataTransfer;
      if (!types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type !== "drop" || byId("choose-file").disabled) return;
      if (files.length === 1) action(files[0]);
      else byId("error").textContent = "Error: drop one file at a time";
    });
  }
}
