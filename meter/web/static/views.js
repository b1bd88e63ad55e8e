// A view is what the element displays: its `state`, a `result` as the endpoint's JSON, and the
// `messageKey` of a notice. Views are immutable, and compared by identity.
import { englishTexts } from "./constants.js";

export const EMPTY_VIEW = { state: "empty" };
export const PENDING_VIEW = { state: "pending" };
export const UNAVAILABLE_VIEW = { state: "unavailable", messageKey: "unavailable" };

export const createResultView = (result) => ({ state: result.acceptable ? "accepted" : "refused", result });

// Only the code of an exceeded limit has a text.
export const createErrorView = (code) =>
  englishTexts[code] ? { state: "refused", messageKey: code } : UNAVAILABLE_VIEW;
