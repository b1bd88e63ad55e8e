// Measures the bundle in the working directory beside zxcvbn-ts. benchmarks/browser.py runs it.
//   node browser.js first-answer NAME    prints the milliseconds from import to the first result
//   node browser.js checks < PASSWORDS   prints each meter's checks a second, as JSON
import { readFileSync } from "node:fs";

const LOADERS = {
  async pwdist() {
    const meter = await (await import("./bundle/index.js")).loadMeter();
    return (password) => meter.check(password);
  },
  async zxcvbn() {
    const [{ ZxcvbnFactory }, common, english] = await Promise.all([
      import("@zxcvbn-ts/core"),
      import("@zxcvbn-ts/language-common"),
      import("@zxcvbn-ts/language-en"),
    ]);
    const zxcvbn = new ZxcvbnFactory({
      translations: english.translations,
      graphs: common.adjacencyGraphs,
      dictionary: { ...common.dictionary, ...english.dictionary },
    });
    return (password) => zxcvbn.check(password);
  },
};
const ROUND_COUNT = 3;

const [mode, name] = process.argv.slice(2);
if (mode === "first-answer") {
  const start = performance.now();
  (await LOADERS[name]())("Summer2031!");
  console.log(performance.now() - start);
} else {
  const passwords = JSON.parse(readFileSync(0, "utf8"));
  const checks = { pwdist: await LOADERS.pwdist(), zxcvbn: await LOADERS.zxcvbn() };
  const rates = { pwdist: 0, zxcvbn: 0 };
  // The rounds interleave the meters, so that a change in system load affects each equally.
  for (let round = 0; round < ROUND_COUNT; round++) {
    for (const [key, check] of Object.entries(checks)) {
      const start = performance.now();
      for (const password of passwords) check(password);
      rates[key] = Math.max(rates[key], (1000 * passwords.length) / (performance.now() - start));
    }
  }
  console.log(JSON.stringify(rates));
}
