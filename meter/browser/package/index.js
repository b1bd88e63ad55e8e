// The host of pwdist's WebAssembly kernel, which computes each score and chooses its feedback.
// This file validates arguments, normalizes and copies strings, and reads the verdict.
import messages from "./messages.js";

const PAGE_SIZE = 65536;
const NON_ASCII = /[^\0-\x7f]/;
const OPTION_NAMES = ["userInputs", "oldPassword", "locale"];
const WEIGHTED_TAG =
  /^\s*([a-z]{2,3}(?:[-_][a-z\d]{1,8})*)(?:[.@][\w@.-]+)?\s*(?:;\s*q=(\d(?:\.\d*)?)\s*)?$/;

export class InputError extends Error {
  name = "InputError";

  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

let meterPromise;

export function loadMeter() {
  return (meterPromise ??= createMeter().catch((error) => {
    meterPromise = undefined;
    throw error;
  }));
}

async function createMeter() {
  const { default: model } = await import("./model.js");
  const payload = await decompressBytes(Uint8Array.fromBase64(model.payload), model.payloadSize);
  const law = new Float64Array(payload.slice(0, model.lawSize).buffer);
  const kernel = await loadKernel(model, payload.subarray(model.lawSize));
  return {
    check(password, options) {
      validateOptions(options ?? {});
      const { userInputs, oldPassword, locale } = options ?? {};
      const normalized = normalizeText(model, password, "password");
      const inputs = joinUserInputs(model, userInputs ?? [], oldPassword ?? "");
      kernel.applyLengthLimits(password, normalized);
      let size = kernel.checkPassword(normalized, inputs);
      if (oldPassword) size = compareOldPassword(model, kernel, normalized, oldPassword);
      return readVerdict(model, law, kernel.getVerdictItem, size, selectLanguage(locale));
    },
  };
}

async function decompressBytes(compressed, size) {
  // `Response` would collect the chunks too, but Node.js takes longer to load it than the model.
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(size);
  let offset = 0;
  const write = (chunk) => {
    bytes.set(chunk, offset);
    offset += chunk.length;
  };
  await stream.pipeTo(new WritableStream({ write }));
  return bytes;
}

/** Instantiates the module at the start of `bytes`, with the memory image that follows it. */
async function loadKernel(model, bytes) {
  const { addresses } = model;
  const memory = new WebAssembly.Memory({ initial: Math.ceil(model.memorySize / PAGE_SIZE) });
  const stackPointer = new WebAssembly.Global({ value: "i32", mutable: true }, addresses.stackEnd);
  const { instance } = await WebAssembly.instantiate(bytes.subarray(0, model.moduleSize), {
    env: { __linear_memory: memory, __stack_pointer: stackPointer, pow: Math.pow },
  });
  new Uint8Array(memory.buffer).set(bytes.subarray(model.moduleSize), addresses.stackEnd);
  const view = (address) => new Int32Array(memory.buffer, address);
  const [encoded, clusters, verdict] = ["encoded", "clusters", "verdict"].map((name) =>
    view(addresses[name]),
  );
  for (const address of addresses.currentYear) view(address)[0] = new Date().getUTCFullYear();

  const entries = {};
  for (const [name, [symbol, record]] of Object.entries(model.entryPoints)) {
    const entry = instance.exports[symbol];
    entries[name] = (...parameters) => Number(entry(record, ...parameters));
  }
  entries.unpack_tables();

  /** Copies `text` to index `start` of the input buffer, and returns its count of code points. */
  function writeText(text, start) {
    let end = start;
    for (const character of text) encoded[end++] = character.codePointAt(0);
    return end - start;
  }

  function callChecker(entry, password, inputs) {
    const length = writeText(password, 0);
    let inputsLength = writeText(inputs, length);
    inputsLength = entries.append_transliterations(length, inputsLength);
    let clustersLength = 0;
    if (NON_ASCII.test(password) && password.normalize("NFKC") !== password) {
      const size = entries.split_clusters(addresses.encoded, length);
      const text = String.fromCodePoint(...clusters.subarray(0, size));
      clustersLength = writeText(text.normalize("NFKC"), length + inputsLength);
    }
    return entry(addresses.encoded, length, inputsLength, clustersLength, addresses.criteria);
  }

  return {
    checkPassword: callChecker.bind(null, entries.check_password),
    compareOldPassword: callChecker.bind(null, entries.compare_old_password),
    getVerdictItem: (index) => verdict[2 * index], // the low half of a 64-bit word
    applyLengthLimits(typed, normalized) {
      const measurePrefix = (length) => entries.measure_prefix(addresses.encoded, length);
      const typedLength = writeText(typed, 0);
      let end = measurePrefix(typedLength);
      let prefixLength;
      // NFC can be longer than the typed form.
      while (true) {
        prefixLength = writeText(truncateText(typed, end).normalize("NFC"), 0);
        if (measurePrefix(prefixLength) === prefixLength) break;
        end--;
      }
      entries.apply_limits(prefixLength, end < typedLength, writeText(normalized, 0));
    },
  };
}

/** Passes both passwords to the kernel in NFC, and in NFKC if that differs. */
function compareOldPassword(model, kernel, password, oldPassword) {
  const normalizePair = (form) => [password.normalize(form), oldPassword.normalize(form)];
  const pairs = ["NFC", "NFKC"].map(normalizePair);
  if (pairs[0].every((text, index) => text === pairs[1][index])) pairs.pop();
  let size;
  for (const pair of pairs) {
    const [newForm, oldForm] = pair.map((text) => truncateText(text, model.maxPasswordLength));
    size = kernel.compareOldPassword(newForm, `${oldForm}\0`);
  }
  return size;
}

function truncateText(text, maxLength) {
  return text.length <= maxLength ? text : [...text].slice(0, maxLength).join("");
}

function validateOptions(options) {
  // Ignoring a misspelt `userInputs` would overrate the password.
  const isValid =
    typeof options === "object" &&
    Object.keys(options).every((name) => OPTION_NAMES.includes(name)) &&
    typeof (options.locale ?? "") === "string";
  if (!isValid) {
    const expected = "{ userInputs?: string[], oldPassword?: string, locale?: string }";
    throw new InputError("invalid_request", `options must be ${expected}.`);
  }
}

/** Returns the NFC of `text`, which must be within the limit before or after normalization. */
function normalizeText({ maxPasswordLength }, text, name) {
  if (typeof text !== "string") {
    throw new InputError("not_text", `A ${name} must be a string, not ${typeof text}.`);
  }
  // NFC composes at most four code points into one, and each has at most two code units.
  if (text.length <= 8 * maxPasswordLength) {
    const normalized = text.normalize("NFC");
    const isWithinLimit = (form) => truncateText(form, maxPasswordLength) === form;
    if (isWithinLimit(text) || isWithinLimit(normalized)) return normalized;
  }
  throw new InputError(
    `${name.replace(" ", "_")}_too_long`,
    `A ${name} can have at most ${maxPasswordLength} characters.`,
  );
}

/** Concatenates the NUL-terminated NFC forms of `oldPassword` and `userInputs`. */
function joinUserInputs(model, userInputs, oldPassword) {
  if (!Array.isArray(userInputs)) {
    throw new InputError("not_text", "userInputs must be an array of strings.");
  }
  const inputs =
    oldPassword === ""
      ? userInputs
      : [oldPassword, ...userInputs.filter((text) => text !== oldPassword)];
  if (Math.max(inputs.length, userInputs.length) > model.maxUserInputs) {
    const message = `There can be at most ${model.maxUserInputs} user inputs.`;
    throw new InputError("too_many_user_inputs", message);
  }
  let joined = "";
  for (const text of inputs) {
    const normalized = normalizeText(model, text, "user input");
    joined += `${truncateText(normalized, model.maxPasswordLength)}\0`;
  }
  return joined;
}

/** Returns the messages of the bundle's best language for a tag or an Accept-Language value. */
function selectLanguage(locale) {
  const { defaultLanguage, languages, maxLocaleLength, tags } = messages;
  if (!locale) return languages[defaultLanguage];
  const getWeight = (match) => Number(match[2] ?? 1);
  const matches = locale
    .slice(0, maxLocaleLength)
    .toLowerCase()
    .split(",")
    .map((part) => WEIGHTED_TAG.exec(part))
    .filter((match) => match && getWeight(match))
    .sort((first, second) => getWeight(second) - getWeight(first));
  for (const match of matches) {
    const subtags = match[1].split(/[-_]/);
    while (subtags.length && !Object.hasOwn(tags, subtags.join("-"))) subtags.pop();
    const language = tags[subtags.join("-")];
    if (language) return languages[language];
  }
  return languages[defaultLanguage];
}

/** Converts a verdict of `size` items to the endpoint's JSON. */
function readVerdict(model, law, getItem, size, language) {
  const { layout } = model;
  const firstReason = getItem(size + layout.FIRST_REASON);
  const spans = [];
  for (let piece = layout.FIRST_PIECE; piece < firstReason; piece += layout.PIECE_SIZE) {
    spans.push({
      start: getItem(piece + layout.START),
      end: getItem(piece + layout.END),
      kind: model.kindNames[getItem(piece + layout.KIND)],
      guesses_log10: getItem(piece + layout.SHARE) / layout.MILLI,
    });
  }
  const replacements = getItem(size + layout.IS_BY_OLD_PASSWORD) ? language.oldPasswordReasons : {};
  const feedback = [];
  const reasonsEnd = size - layout.TRAILER_SIZE;
  for (let reason = firstReason; reason < reasonsEnd; reason += layout.REASON_SIZE) {
    const number = getItem(reason + layout.CODE);
    const { code, message, advice, params } = replacements[number] ?? language.reasons[number];
    const end = getItem(reason + layout.END);
    const span = end ? [getItem(reason + layout.START), end] : null;
    feedback.push({ code, message, advice, params: { ...params }, span });
  }
  const guessesLog10 = getItem(layout.GUESSES) / layout.MILLI;
  const guesses = 10 ** Math.min(guessesLog10, model.maxGuessesLog10);
  const crackSeconds = {};
  for (const attack in model.attackRates) {
    crackSeconds[attack] = guesses / model.attackRates[attack];
  }
  return {
    guesses_log10: guessesLog10,
    score: getItem(size + layout.SCORE),
    cracked_share: interpolateTable(law, model.lawStepsPerDecade, guessesLog10),
    extrapolated: true,
    acceptable: feedback.length === 0,
    crack_seconds: crackSeconds,
    feedback,
    spans,
  };
}

/** Interpolates linearly in `table`, whose item i is the value at i / `stepCount`. */
function interpolateTable(table, stepCount, position) {
  let index = Math.round(position * stepCount);
  if (index / stepCount > position) index--;
  if (index >= table.length - 1) return table.at(-1);
  const [start, end] = [index / stepCount, (index + 1) / stepCount];
  return ((table[index + 1] - table[index]) / (end - start)) * (position - start) + table[index];
}
