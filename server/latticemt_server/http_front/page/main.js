/** The page's entry point, which connects its controls to its jobs. */

import * as api from "./api.js";
import { offerChoices, onChoice } from "./choice.js";
import { byId, onSubmit } from "./dom.js";
import { onFile, translateFile } from "./file.js";
import { run } from "./tasks.js";
import { translateText } from "./text.js";

/** The latest job, which is done again when another domain, model or language is chosen. */
let latest = null;

function start(job) {
  latest = job;
  job();
}

onSubmit("text-form", () => start(translateText));
byId("source").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("translate").click();
});
onFile((file) => start(() => translateFile(file)));
onChoice(() => latest?.());

run("Connecting…", async () => {
  const info = await api.info();
  byId("translate").disabled = byId("choose-file").disabled = false;
  offerChoices(info, api.addressedDomain);
});
