// The <password-meter> element. It reads the form, and renders the view that its scorer sets.
import { SCRIPT_URL, englishTexts } from "./constants.js";
import { LocalScorer } from "./local_scorer.js";
import { ServerScorer } from "./server_scorer.js";
import { BAR_STYLES, SHADOW_STYLES } from "./styles.js";
import { getLocale, loadTexts } from "./texts.js";
import { collectUserContext } from "./user_context.js";
import { EMPTY_VIEW, UNAVAILABLE_VIEW } from "./views.js";

const POLL_MS = 100;
const MAX_REASONS = 2;
// A refused password may have any score, but is displayed as "Weak" at most.
const MAX_REFUSED_SCORE = 1;
const EVENT_TYPES = [
  "input", "change", "focusin", "focusout", "click", "keydown", "compositionstart", "compositionend",
];

let instanceCount = 0;

function createPart(tag, name, text = "") {
  const element = document.createElement(tag);
  element.className = `pwdist-${name}`;
  element.textContent = text;
  return element;
}

function parseJson(json) {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}

// `host` has `element`, and the functions getEndpointUrl, scheduleUpdate, setView and handleRating.
// A scorer has `update(body, input)`, `cancel()` and, optionally, `handleFocus()`.
function createScorer(scoring, host) {
  if (scoring === "server") return new ServerScorer(host);
  if (scoring === "local") return new LocalScorer(host);
  // A misspelt "local" must not post the password while it is typed.
  console.error(`<password-meter>: scoring must be "local" or "server", got "${scoring}".`);
  return { update: (body) => host.setView(body ? UNAVAILABLE_VIEW : EMPTY_VIEW), cancel() {} };
}

// Between the listeners of a user's event the browser runs microtasks, and so a framework's
// render. If that precedes the framework's own `input` listener, it writes its stale value to the
// input. Therefore `strength` is dispatched only from a timer task, and the DOM, which a
// MutationObserver may watch, is not modified while a user's event propagates.
class PasswordMeter extends HTMLElement {
  #label = createPart("label", "label");
  #bar = createPart("meter", "bar");
  #status = createPart("div", "status");
  #parts = [this.#label, this.#bar, this.#status];
  #listenerController;
  #pollTimer;
  #scoring;
  #scorer;
  #input;
  #composingElement;
  #requestBody;
  #stringsJson;
  #texts;
  #view;
  #dispatchedView;
  #refusalMessage = "";
  #appliedValidityMessage;

  constructor() {
    super();
    const shadow = this.attachShadow({ mode: "open" });
    shadow.adoptedStyleSheets = [SHADOW_STYLES];
    shadow.append(document.createElement("slot"));
    this.#bar.id = this.#label.htmlFor = `pwdist-bar-${++instanceCount}`;
    // The bar's value is score + 1, so that a score of 0 is visible.
    this.#bar.max = 5;
    this.#status.id = `pwdist-status-${instanceCount}`;
    this.#label.dir = this.#status.dir = "auto";
    this.#status.setAttribute("role", "status");
  }

  // React's hydration reads these two, and reports what the server did not render as a mismatch.
  get firstChild() {
    return null;
  }

  get attributes() {
    const copy = document.createElement("i");
    for (const attribute of super.attributes) {
      if (!/^data-s(tat|cor)e$/.test(attribute.name)) copy.setAttributeNode(attribute.cloneNode());
    }
    return copy.attributes;
  }

  connectedCallback() {
    const root = this.getRootNode();
    if (!root.adoptedStyleSheets.includes(BAR_STYLES)) root.adoptedStyleSheets.push(BAR_STYLES);
    this.replaceChildren(...this.#parts);
    this.#listenerController = new AbortController();
    const options = { capture: true, signal: this.#listenerController.signal };
    for (const type of EVENT_TYPES) {
      root.addEventListener(type, (event) => this.#handleEvent(event), options);
    }
    // Setting `value` from a script fires no event.
    this.#pollTimer = setInterval(() => this.#runUpdate(), POLL_MS);
    this.#view = this.#dispatchedView = undefined;
    this.#setView(EMPTY_VIEW);
    this.refresh();
  }

  disconnectedCallback() {
    this.#listenerController.abort();
    clearInterval(this.#pollTimer);
    this.#scorer?.cancel();
    this.#bindInput(null);
    this.#scoring = this.#requestBody = this.#composingElement = undefined;
  }

  // Reads the input, the other fields and the attributes, and renders. `strength` follows later.
  refresh() {
    if (!this.isConnected) return;
    const nameSelector = `input[name="${CSS.escape(this.getAttribute("for") ?? "")}"]`;
    // The tag is part of the selector, since some templates give the input's wrapper the same id.
    const input = this.#findReferenced("for", "input");
    this.#bindInput(input ?? this.closest("form")?.querySelector(nameSelector));
    // After a change of locale, the previous texts remain until the new ones are loaded.
    const texts = this.#loadTexts() ?? this.#texts;
    if (texts !== this.#texts || this.#stringsJson !== this.#findReferenced("strings")?.textContent) {
      this.#texts = texts;
      this.#render();
    }
    const body = (this.#requestBody = this.#buildRequestBody());
    this.#selectScorer().update(body, this.#input);
    // Not while the input is empty, since it may not be hydrated yet.
    if (body) this.#setDescribedBy(true);
    this.#setValidity(this.#refusalMessage);
  }

  #selectScorer() {
    const scoring = this.getAttribute("scoring") ?? "server";
    if (scoring !== this.#scoring) {
      this.#scoring = scoring;
      this.#scorer?.cancel();
      this.#scorer = createScorer(scoring, {
        element: this,
        getEndpointUrl: () => this.#getEndpointUrl(),
        scheduleUpdate: () => this.#scheduleUpdate(),
        setView: (view) => this.#setView(view),
        // The service is reachable, so a failed fetch of the texts is retried now.
        handleRating: () => this.#loadTexts(true),
      });
    }
    return this.#scorer;
  }

  #handleEvent({ type, target, isTrusted }) {
    if (type === "compositionstart") this.#composingElement = target;
    if (type === "compositionend" || type === "focusout") this.#composingElement = undefined;
    if (type === "focusin" && target === this.#input) this.#scorer?.handleFocus?.();
    // No microtask runs between the listeners of an event that a script dispatches.
    if (!isTrusted) return this.refresh();
    // A stale refusal must not block the submit that this event may cause. No observer fires.
    this.#setValidity(this.#buildRequestBody() === this.#requestBody ? this.#refusalMessage : "");
    this.#scheduleUpdate();
  }

  #scheduleUpdate() {
    setTimeout(() => this.#runUpdate(), 0);
  }

  // Timer tasks only. It refreshes first, so that `strength` never describes a stale value.
  #runUpdate() {
    this.refresh();
    // Many components read the input only at `compositionend`, and a render would discard the text.
    if (!this.isConnected || this.#composingElement?.isConnected) return;
    if (this.#view === this.#dispatchedView) return;
    this.#dispatchedView = this.#view;
    this.dispatchEvent(new CustomEvent("strength", { bubbles: true, detail: this.#view.result }));
  }

  // Null if the `endpoint` attribute is not a valid URL.
  #getEndpointUrl() {
    const endpoint = this.getAttribute("endpoint");
    try {
      return endpoint ? new URL(endpoint, document.baseURI) : new URL("v1/strength", SCRIPT_URL);
    } catch {
      return null;
    }
  }

  #loadTexts(skipBackoff) {
    return loadTexts(this.#getEndpointUrl(), getLocale(this), skipBackoff, () => this.#scheduleUpdate());
  }

  #findReferenced(attribute, tag = "") {
    const id = this.getAttribute(attribute);
    return id ? this.getRootNode().querySelector(`${tag}#${CSS.escape(id)}`) : null;
  }

  #bindInput(input) {
    if (input === this.#input) return;
    this.#setValidity("");
    this.#setDescribedBy(false);
    this.#input = input;
  }

  #setDescribedBy(isLinked) {
    const input = this.#input;
    const ids = input?.getAttribute("aria-describedby")?.match(/\S+/g) ?? [];
    const statusId = this.#status.id;
    if (ids.includes(statusId) === isLinked) return;
    const newIds = isLinked ? [...ids, statusId] : ids.filter((id) => id !== statusId);
    if (newIds.length) input.setAttribute("aria-describedby", newIds.join(" "));
    else input.removeAttribute("aria-describedby");
  }

  // With `enforce`, a non-empty `message` blocks the submit. The host's custom error is preserved.
  #setValidity(message) {
    const input = this.#input;
    const currentMessage = input?.validity?.customError ? input.validationMessage : "";
    // A framework may write enforce="false".
    if ((this.getAttribute("enforce") ?? "false") === "false") message = "";
    if (currentMessage === message) return;
    if (currentMessage && currentMessage !== this.#appliedValidityMessage) return;
    this.#appliedValidityMessage = message;
    input?.setCustomValidity(message);
  }

  #buildRequestBody() {
    const password = this.#input?.value;
    if (!password) return "";
    const normalForm = this.getAttribute("normalize");
    const normalizeText = (_key, value) => (normalForm && value?.normalize?.(normalForm)) || value;
    const context = collectUserContext(
      this.#input,
      (this.getAttribute("fields") ?? "*").match(/[^\s,]+/g),
      this.getAttribute("old-password-field"),
      parseJson(this.getAttribute("user-inputs")),
    );
    return JSON.stringify({ password, ...context, locale: getLocale(this) || undefined }, normalizeText);
  }

  #setView(view) {
    if (view === this.#view) return;
    // The pending state keeps the previous height, to avoid a layout shift at each keystroke.
    const height = view.state === "pending" ? this.#status.offsetHeight : 0;
    this.#status.style.setProperty("--pending-height", `${height}px`);
    this.#view = view;
    this.#render();
    this.#scheduleUpdate();
  }

  #render() {
    const { state, result, messageKey } = this.#view;
    this.#stringsJson = this.#findReferenced("strings")?.textContent;
    const overrides = { ...parseJson(this.#stringsJson) };
    const strings = { ...englishTexts, ...this.#texts, ...overrides };
    const formatReason = ({ code, message, advice, params }) => {
      const text = `${message} ${advice}`.trim();
      // The old password has the code `user_input` too. Only the text distinguishes the two.
      const key = text === this.#texts?.old_password ? "old_password" : code;
      return overrides[key]?.replace?.(/{(\w+)}/g, (_, name) => params[name]) ?? text;
    };
    const reasons = result?.feedback.slice(0, MAX_REASONS).map(formatReason) ?? [];
    if (strings[messageKey]) reasons.push(strings[messageKey]);
    const isRefused = result && state === "refused";
    const score = isRefused ? Math.min(result.score, MAX_REFUSED_SCORE) : result?.score;
    const rating = (strings.scores?.[score] ?? "") + (isRefused ? ` – ${strings.refused}` : "");
    // The English fallback is not displayed during the first fetch of the texts.
    const verdict = this.#texts ? (state === "pending" ? strings.pending : rating) : "";
    this.#label.style.opacity = this.#texts ? "" : 0;

    this.dataset.state = state;
    this.dataset.score = score ?? "";
    this.#label.textContent = strings.label;
    if (getLocale(this)) this.#parts.forEach((part) => part.removeAttribute("lang"));
    else this.#parts.forEach((part) => (part.lang = strings.lang));
    this.#bar.value = result ? score + 1 : 0;
    this.#bar.setAttribute("aria-valuetext", verdict);
    // A screen reader announces every change, unless the region is busy.
    this.#status.setAttribute("aria-busy", state === "pending");
    if (this.#status.textContent !== verdict + reasons.join("")) {
      const lines = reasons.map((text) => createPart("div", "advice", text));
      this.#status.replaceChildren(createPart("strong", "verdict", verdict), ...lines);
    }
    this.#refusalMessage = state === "refused" ? reasons[0] : "";
    this.#setValidity(this.#refusalMessage);
  }
}

customElements.define("password-meter", PasswordMeter);
