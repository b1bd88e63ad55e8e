// The page's additions to the widget: the "Show" button, the attacker's view and the outage notice.

const passwordInput = document.getElementById("password");
const revealButton = document.getElementById("reveal");
const pieceList = document.getElementById("pieces");
const form = passwordInput.form;
const texts = JSON.parse(document.getElementById("texts").textContent);
const language = document.documentElement.lang;
const MAX_PIECES = 12;
const TIMEOUT_MS = 5000;
const SECONDS_PER_UNIT = {
  year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60, second: 1,
};

let rating = null;
let isSubmitPending = false;

function formatDuration(seconds) {
  if (seconds >= 100 * SECONDS_PER_UNIT.year) return texts.page_centuries;
  const unit = Object.keys(SECONDS_PER_UNIT).find((name) => seconds >= SECONDS_PER_UNIT[name]);
  if (!unit) return texts.page_instant;
  const amount = Math.round(seconds / SECONDS_PER_UNIT[unit]);
  return amount.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
}

function formatGuesses(log10) {
  if (log10 >= 15) {
    return `10${String(Math.floor(log10)).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit])}`;
  }
  const options = { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 2 };
  return Math.round(10 ** log10).toLocaleString(language, options);
}

function formatShare({ cracked_share: share, extrapolated }) {
  const options = { style: "percent", maximumSignificantDigits: 2 };
  const percent = Math.min(share, 0.99).toLocaleString(language, options);
  if (share > 0.99) return texts.page_share_over.replace("{share}", percent);
  return extrapolated ? texts.page_share_about.replace("{share}", percent) : percent;
}

function createPiece({ start, end, kind }, characters) {
  const [item, text, label] = ["li", "code", "small"].map((tag) => document.createElement(tag));
  const isMasked = passwordInput.type === "password";
  text.textContent = isMasked ? "•".repeat(end - start) : characters.slice(start, end).join("");
  label.textContent = texts[`kind_${kind}`] ?? kind.replaceAll("_", " ");
  label.dir = document.dir;
  item.append(text, label);
  return item;
}

// The direction of the first strongly directional character in `text`, or "ltr" if it has none.
function getDirection(text) {
  const element = document.createElement("bdi");
  element.textContent = text;
  return element.matches(":dir(rtl)") ? "rtl" : "ltr";
}

function renderRating() {
  const characters = [...passwordInput.value.normalize("NFC")];
  const spans = rating?.spans ?? [];
  const pieces = spans.slice(0, MAX_PIECES).map((span) => createPiece(span, characters));
  if (spans.length > MAX_PIECES) pieces.at(-1).replaceChildren("…");
  pieceList.dir = rating ? getDirection(passwordInput.value) : document.dir;
  pieceList.replaceChildren(...pieces);
  document.getElementById("guesses").textContent = rating && formatGuesses(rating.guesses_log10);
  document.getElementById("share").textContent = rating && formatShare(rating);
  for (const cell of document.querySelectorAll("[data-attack]")) {
    cell.textContent = rating && formatDuration(rating.crack_seconds[cell.dataset.attack]);
  }
}

function setPasswordVisible(isVisible) {
  passwordInput.type = isVisible ? "text" : "password";
  revealButton.textContent = isVisible ? texts.page_hide : texts.page_show;
  renderRating();
}

function removeOutcome() {
  document.querySelector(".outcome")?.remove();
}

function showOutageNotice() {
  removeOutcome();
  const notice = document.getElementById("outage").content.firstElementChild.cloneNode(true);
  document.querySelector(".verdict").prepend(notice);
  notice.focus();
}

async function isServiceReachable() {
  try {
    return (await fetch(form.action, { method: "HEAD", signal: AbortSignal.timeout(TIMEOUT_MS) })).ok;
  } catch {
    return false;
  }
}

// A failed navigation would replace the form with an error page, so the service is probed first.
async function handleSubmit(event) {
  event.preventDefault();
  if (isSubmitPending) return;
  isSubmitPending = true;
  const isReachable = await isServiceReachable();
  isSubmitPending = false;
  if (!isReachable) return showOutageNotice();
  // Browsers store the submitted value of a text input for autocomplete.
  setPasswordVisible(false);
  form.submit();
}

document.addEventListener("strength", (event) => {
  rating = event.detail;
  // The outage notice remains while the widget retries. A local rating does not end an outage.
  if (rating && event.target.getAttribute("scoring") !== "local") removeOutcome();
  renderRating();
});
// The outcome of the last submit applies to the previous value.
passwordInput.addEventListener("input", removeOutcome);
revealButton.addEventListener("click", () => setPasswordVisible(passwordInput.type === "password"));
form.addEventListener("submit", handleSubmit);
// Replace the POST history entry with a GET, so that Back and Reload do not resubmit the form.
history.replaceState(null, "");
revealButton.hidden = document.querySelector("aside").hidden = false;
