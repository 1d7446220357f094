// Prints, as JSON, each example in the docs of the OpenClaw package at argv[2],
// and whether that OpenClaw accepts it as its openclaw.json. Then reads what
// Berth made of them from standard input, and prints OpenClaw's objections to that.
import { globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const root = process.argv[2];
const JSON5 = createRequire(join(root, "package.json"))("json5");

/**
 * Finds a function of OpenClaw's by name, since its bundler renames both files and exports.
 * @param {string} files
 * @param {string} name
 */
async function exported(files, name) {
  for (const file of globSync(join(root, "dist", files))) {
    const found = Object.values(await import(pathToFileURL(file).href)).find((each) => each?.name === name);
    if (found) return found;
  }
  throw new Error(`OpenClaw has no ${name} in ${files}`);
}

const validate = await exported("io.snapshot-preparation-*.mjs", "validateConfigObjectWithPlugins");

/** @param {string} example */
function accepts(example) {
  let parsed;
  try {
    parsed = JSON5.parse(example);
  } catch {
    return false;
  }
  return parsed?.constructor === Object && validate(parsed).ok;
}

const examples = [];
for (const file of globSync("**/*.md", { cwd: join(root, "docs") }).sort()) {
  const page = readFileSync(join(root, "docs", file), "utf8");
  for (const block of page.matchAll(/^[ \t]*```json[5c]?\b.*\n([^]*?)^[ \t]*```/gm)) {
    const line = page.slice(0, block.index).split("\n").length;
    examples.push({ place: `${file}:${line}`, text: block[1], accepted: accepts(block[1]) });
  }
}
process.stdout.write(JSON.stringify(examples));

/** @type {Record<string, object>} */
const made = JSON.parse(await text(process.stdin));
/** @type {Record<string, object>} */
const refused = {};
for (const [place, settings] of Object.entries(made)) {
  const result = validate(settings);
  if (!result.ok) refused[place] = result.issues;
}
process.stdout.write(JSON.stringify(refused));
