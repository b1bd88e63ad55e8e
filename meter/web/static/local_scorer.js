// scoring="local". The bundle rates the password while it is typed. When the input loses focus, a
// password that the bundle accepts is posted once, for the checks that only the server has.
import { SCRIPT_URL, TIMEOUT_MS } from "./constants.js";
import { fetchRating } from "./server_scorer.js";
import { getLocale } from "./texts.js";
import { EMPTY_VIEW, PENDING_VIEW, UNAVAILABLE_VIEW, createErrorView, createResultView } from "./views.js";

// By the bundle's options, and shared by all instances. An entry has `meter` once it is loaded, and
// until then the `view` to display.
const bundleCache = new Map();

// Fills a `bundleCache` entry. The URL never comes from an attribute, since injected markup could
// then run a script with the widget's nonce.
async function importBundle(entry, options) {
  entry.isLoading = true;
  entry.view = PENDING_VIEW;
  // A slow download is reported, but continues.
  const timer = setTimeout(() => (entry.view = UNAVAILABLE_VIEW), TIMEOUT_MS);
  // Browsers cache a failed import by its URL.
  if (entry.failureCount) options += `&retry=${entry.failureCount}`;
  try {
    // The options are a path segment, which relative imports keep. A server decodes it once.
    const url = new URL(`v1/bundle/${options.replaceAll("%", "%25")}/index.js`, SCRIPT_URL);
    entry.meter = await (await import(url)).loadMeter();
  } catch (error) {
    console.error("<password-meter>: the bundle failed to load.", error);
    entry.failureCount++;
    entry.view = UNAVAILABLE_VIEW;
  }
  clearTimeout(timer);
  entry.isLoading = false;
}

function checkPassword(meter, { password, user_inputs: userInputs, old_password: oldPassword }) {
  try {
    return createResultView(meter.check(password, { userInputs, oldPassword }));
  } catch (error) {
    return createErrorView(error.code);
  }
}

export class LocalScorer {
  #host;
  #hasFocus;
  #isRequestDue;
  // The bundle's last rating, and the endpoint's. Each has `body` and `view`.
  #localRating = {};
  #serverRating = {};

  constructor(host) {
    this.#host = host;
  }

  // Runs inside the user's event, so it must not modify the DOM.
  handleFocus() {
    this.#hasFocus = this.#isRequestDue = true;
    this.#loadBundle(true);
  }

  update(body, input) {
    // The input remains the active element if the user only switches to another window.
    const hasFocus = Boolean(input) && input.getRootNode().activeElement === input;
    if (hasFocus && !this.#hasFocus) this.handleFocus();
    this.#hasFocus = hasFocus;
    if (!body) {
      this.#isRequestDue = hasFocus;
      this.#localRating = {};
      return this.#host.setView(EMPTY_VIEW);
    }
    // Autofill sets a value without focus.
    const { meter, view: loadingView } = this.#loadBundle();
    if (!meter) return this.#host.setView(loadingView);
    if (body !== this.#localRating.body || meter !== this.#localRating.meter) {
      const request = JSON.parse(body);
      const key = JSON.stringify([request.password, request.locale]);
      this.#localRating = { body, key, meter, view: checkPassword(meter, request) };
    }
    const { view } = this.#localRating;
    const isAccepted = view.state === "accepted";
    if (this.#isRequestDue && !hasFocus) {
      this.#isRequestDue = false;
      if (isAccepted) this.#sendRequest();
    }
    this.#host.setView((isAccepted && this.#getServerView()) || view);
  }

  cancel() {
    this.#serverRating.controller?.abort();
  }

  // Returns the `bundleCache` entry. After a failure it loads again only if `mayRetry` is true.
  #loadBundle(mayRetry) {
    const { element, getEndpointUrl, scheduleUpdate } = this.#host;
    const parameters = new URLSearchParams({ locale: getLocale(element) });
    for (const name of getEndpointUrl()?.searchParams.getAll("policy") ?? []) parameters.set("policy", name);
    const options = String(parameters);
    if (!bundleCache.has(options)) bundleCache.set(options, { failureCount: 0 });
    const entry = bundleCache.get(options);
    if (!entry.meter && !entry.isLoading && (mayRetry || !entry.failureCount)) {
      importBundle(entry, options).then(scheduleUpdate);
    }
    return entry;
  }

  async #sendRequest() {
    const { body, key, view: localView } = this.#localRating;
    if (this.#host.element.getAttribute("endpoint") === "") return;
    if (body === this.#serverRating.body && !this.#serverRating.hasFailed) return;
    this.cancel();
    const rating = (this.#serverRating = { body, key, controller: new AbortController() });
    const [view] = await fetchRating(this.#host, body, rating.controller);
    rating.hasFailed = view === UNAVAILABLE_VIEW;
    rating.view = rating.hasFailed ? { ...localView, messageKey: "unconfirmed" } : view;
    this.#host.scheduleUpdate();
  }

  // The endpoint's view, if it still applies. Editing another field makes no request, so a refusal
  // that the user inputs did not cause outlasts such an edit.
  #getServerView() {
    const { body, key, view } = this.#serverRating;
    const isUnrelatedRefusal =
      view?.state === "refused" && view.result?.feedback.every(({ code }) => code !== "user_input");
    const isCurrent = isUnrelatedRefusal ? key === this.#localRating.key : body === this.#localRating.body;
    return isCurrent && view;
  }
}
