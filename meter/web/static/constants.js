// The constants that the widget's modules share. widget.py substitutes those that Python defines.
export const { roles, emailPattern, maxUserInputs, englishTexts } = FROM_SERVER;
// A module has no currentScript, but a stack trace contains its URL.
export const SCRIPT_URL =
  document.currentScript?.src || /https?:[^\s)]+/.exec(Error().stack)?.[0] || document.baseURI;
export const TIMEOUT_MS = 5000;
