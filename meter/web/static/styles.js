// The widget's style sheets.

// Constructed style sheets are exempt from CSP. Any rule of the host page, even in a layer,
// overrides a shadow root's. Size containment makes the width independent of the text in a
// shrink-to-fit parent, such as a flex row.
export const SHADOW_STYLES = createStyleSheet(`
  :host { display: block; margin-block: .5em; font-size: .9em;
    contain: inline-size; contain-intrinsic-inline-size: 16em; min-width: 0; max-width: 100%;
    overflow-wrap: anywhere;
    --bar-color: var(--pwdist-weak, #dc3d43) }
  :host([hidden]) { display: none }
  :host([data-score="2"]) { --bar-color: var(--pwdist-fair, #cc7a00) }
  :host([data-score="3"]), :host([data-score="4"]) { --bar-color: var(--pwdist-strong, #1f9d61) }
  ::slotted(label) { display: block }
  ::slotted(meter) { display: block; appearance: none; width: 100%; margin-block: .35em;
    height: var(--pwdist-height, 6px); border-radius: 9em; overflow: hidden;
    background: var(--pwdist-track, #8884) }
  ::slotted(div) { display: grid; align-content: start; gap: .2em;
    min-height: max(1.5em, var(--pending-height, 0px)) }
  @media (forced-colors: active) {
    ::slotted(meter) { forced-color-adjust: none; outline: 1px solid } }`);
// ::slotted() cannot select the pseudo-elements of <meter>, so the host's root adopts this sheet.
export const BAR_STYLES = createStyleSheet(`
  .pwdist-bar::-webkit-meter-inner-element { grid-template-rows: 0 [line2] 1fr [line3] 0 }
  .pwdist-bar::-webkit-meter-bar { height: 100%; border: 0; background: none }
  .pwdist-bar::-webkit-meter-optimum-value { background: var(--bar-color) }
  .pwdist-bar::-moz-meter-bar { background: var(--bar-color) }
  @media (prefers-reduced-motion: no-preference) {
    .pwdist-bar::-webkit-meter-optimum-value { transition: width .2s } }`);

function createStyleSheet(rules) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(rules);
  return sheet;
}
