/** The choice of a model, and of a domain or else two languages. */

import { byId, fill } from "./dom.js";

let models = [];
let domains = [];

const chosenModel = () => models[byId("model").selectedIndex];
const chosenDomain = () => domains.find(({ name }) => name === byId("domain").value);

/** What is chosen. `options` are those of a request with the domain, if there is one. */
export function currentChoice() {
  const domain = chosenDomain();
  const options = {
    model: chosenModel().name,
    domain: domain?.name ?? "",
    source_lang: domain?.source_lang ?? byId("source-lang").value.trim(),
    target_lang: domain?.target_lang ?? byId("target-lang").value.trim(),
  };
  return { options, learns: Boolean(domain?.learns), hasModel: options.model !== "none" };
}

function showLanguages() {
  byId("languages").hidden = Boolean(chosenDomain());
  for (const side of ["source", "target"]) {
    fill(`${side}-langs`, (chosenModel()[`${side}_langs`] ?? []).map((code) => new Option(code)));
    byId(`${side}-lang`).value ||= chosenModel()[`${side}_lang`] || domains[0]?.[`${side}_lang`] || "";
  }
}

/** Offers what the server has, with the domain `wanted` chosen, or else its first. */
export function offerChoices(info, wanted) {
  ({ models, domains = [] } = info);
  fill("model", models.map(({ name }) => new Option(name)));
  byId("model-field").hidden = models.length < 2;
  const label = ({ name, source_lang, target_lang }) => `${name} (${source_lang} → ${target_lang})`;
  fill("domain", [...domains.map((each) => new Option(label(each), each.name)), new Option("No domain", "")]);
  const isKnown = domains.some(({ name }) => name === wanted);
  if (wanted) byId("domain").value = isKnown ? wanted : "";
  showLanguages();
  byId("choice").hidden = false;
  if (wanted && !isKnown) throw new Error(`the server has no domain “${wanted}”`);
}

export function onChoice(action) {
  byId("choice").addEventListener("change", () => {
    showLanguages();
    action();
  });
}
