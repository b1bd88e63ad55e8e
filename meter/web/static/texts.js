// Loads the widget's UI strings in the page's language.
import { TIMEOUT_MS, englishTexts } from "./constants.js";

// By URL, and shared by all instances, so that a remounted element has its texts synchronously.
const textsCache = new Map();

// For "", the server uses its framework's locale or Accept-Language.
export function getLocale(element) {
  const host = element.getRootNode().host;
  return element.closest("[lang]")?.lang ?? (host ? getLocale(host) : "");
}

// Fills a `textsCache` entry. On failure it falls back to English, with exponential backoff.
async function fetchTexts(entry, url) {
  entry.retryTime = Infinity;
  try {
    const texts = await (await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) })).json();
    if (texts.scores) return void (entry.texts = texts);
  } catch {
    // Handled below, like a response that has no texts.
  }
  entry.texts = englishTexts;
  entry.retryTime = Date.now() + 1000 * 2 ** entry.failureCount++;
}

// Returns the cached texts, or undefined during the first fetch. Starts a fetch if one is due.
export function loadTexts(endpoint, locale, skipBackoff, onLoad) {
  if (!endpoint) return englishTexts;
  const url = new URL(`texts?${new URLSearchParams({ locale })}`, endpoint).href;
  if (!textsCache.has(url)) textsCache.set(url, { retryTime: 0, failureCount: 0 });
  const entry = textsCache.get(url);
  if (entry.retryTime < (skipBackoff ? Infinity : Date.now())) fetchTexts(entry, url).then(onLoad);
  return entry.texts;
}
