// The default scorer, which posts the password after each pause in typing.
import { TIMEOUT_MS } from "./constants.js";
import { EMPTY_VIEW, PENDING_VIEW, UNAVAILABLE_VIEW, createErrorView, createResultView } from "./views.js";

const DEBOUNCE_MS = 120;
const MAX_RETRY_SECONDS = 8;

// Posts `body` to the endpoint. Resolves to the view and to Retry-After in seconds, and never rejects.
export async function fetchRating(host, body, controller) {
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
  let response, result;
  try {
    // An invalid `endpoint` throws here.
    response = await fetch(host.getEndpointUrl().href, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
      signal: controller.signal,
      // A redirect would post the password to another URL.
      redirect: "error",
    });
    result = await response.json();
  } catch {
    // A network error or a timeout gives UNAVAILABLE_VIEW. Callers ignore a cancelled request.
  }
  clearTimeout(timer);
  if (response?.ok && Number.isInteger(result?.score)) {
    host.handleRating();
    return [createResultView(result)];
  }
  const errorCode = response?.status === 413 ? "password_too_long" : result?.code;
  return [createErrorView(errorCode), Number(response?.headers.get("Retry-After"))];
}

export class ServerScorer {
  #host;
  #body;
  #timer;
  #controller;

  constructor(host) {
    this.#host = host;
  }

  update(body) {
    if (body === this.#body) return;
    this.#body = body;
    this.cancel();
    if (body) this.#scheduleRequest(DEBOUNCE_MS, 1);
    this.#host.setView(body ? PENDING_VIEW : EMPTY_VIEW);
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#controller?.abort();
    this.#controller = undefined;
  }

  #scheduleRequest(delayMs, retrySeconds) {
    this.#timer = setTimeout(() => this.#sendRequest(retrySeconds), delayMs);
  }

  async #sendRequest(retrySeconds) {
    const controller = (this.#controller = new AbortController());
    const [view, retryAfter] = await fetchRating(this.#host, this.#body, controller);
    // This cancels the request if a script has changed the form since the last poll.
    this.#host.element.refresh();
    if (controller !== this.#controller) return;
    this.#host.setView(view);
    if (view === UNAVAILABLE_VIEW) {
      const nextRetrySeconds = Math.min(2 * retrySeconds, MAX_RETRY_SECONDS);
      this.#scheduleRequest(1000 * (retryAfter || retrySeconds), nextRetrySeconds);
    }
  }
}
