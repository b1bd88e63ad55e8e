// A bound input whose `strength` handler sets state. `?manual` binds it as component libraries do:
// by `:value`, with an `input` handler that ignores an unfinished IME composition.
import { compile, createApp, reactive } from "vue/dist/vue.esm-bundler.js";

const state = reactive({ password: "", score: null, eventCount: 0 });
const binding =
  location.search === "?manual"
    ? `:value="password" @input="onInput" @compositionend="onInput"`
    : `v-model="password"`;
const template = `<form>
  <input id="p" ${binding}>
  <password-meter for="p" enforce @strength="onStrength" />
  <button :disabled="score < 3">{{ eventCount }}</button>
</form>`;
const methods = {
  onInput(event) {
    if (!event.isComposing) state.password = event.target.value;
  },
  onStrength({ detail }) {
    state.score = detail?.score ?? null;
    state.eventCount++;
  },
};
const render = compile(template, { isCustomElement: (tag) => tag === "password-meter" });

createApp({ data: () => state, methods, render }).mount("#app");
window.getState = () => ({ ...state });
