// Reads a JSON array of [password, options] and prints each result, or each error's name and code.
//   node check_requests.mjs BUNDLE_DIRECTORY [YEAR]
import { readFileSync } from "node:fs";
import { mock } from "node:test";

const [directory, year] = process.argv.slice(2);
if (year) mock.timers.enable({ apis: ["Date"], now: Date.UTC(year, 6) });
const { loadMeter, InputError } = await import(`${directory}/index.js`);
const meter = await loadMeter();

function checkRequest(request) {
  try {
    return meter.check(...request);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error: error.code, message: error.message };
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(checkRequest)));
