// Uses deepl-node as its own manual does, and prints what it gets. Usage: node deepl_node.mjs URL KEY
import { readFileSync, writeFileSync } from "node:fs";
import * as deepl from "deepl-node";

const [serverUrl, key] = process.argv.slice(2);
const client = new deepl.DeepLClient(key, { serverUrl });
const translated = async (text, options) => (await client.translateText(text, "en", "de", options)).text;
const entries = new deepl.GlossaryEntries({ entries: { branch: "Zweig" } });
const glossary = await client.createMultilingualGlossary("node", [
  { sourceLangCode: "en", targetLangCode: "de", entries },
]);
writeFileSync("en.json", JSON.stringify({ busy: "Cannot open the branch right now." }));
await client.translateDocument("en.json", "de.json", null, "de");
const answers = {
  text: await translated("Cannot open the branch right now."),
  tags: await translated('could not read the tag "<x>v1</x>": %m', { tagHandling: "xml", ignoreTags: ["x"] }),
  glossary: await translated("Cannot open the branch right now.", { glossary }),
  targets: (await client.getTargetLanguages()).map((each) => each.code),
  document: JSON.parse(readFileSync("de.json")),
};
await client.deleteMultilingualGlossary(glossary);
console.log(JSON.stringify(answers));
