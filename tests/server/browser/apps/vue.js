// A form that is rendered as on a server, and then hydrated. Tests change it with setState().
import { compile, createSSRApp, reactive } from "vue/dist/vue.esm-bundler.js";
import { renderToString } from "vue/server-renderer";

const state = reactive({ password: "", inputKey: 0, hasMeter: true, enforce: true });
const template = `<form>
  <input id="p" :key="inputKey" aria-describedby="hint" v-model="password">
  <password-meter v-if="hasMeter" for="p" :enforce="enforce" />
</form>`;
const render = compile(template, { isCustomElement: (tag) => tag === "password-meter" });
const createApp = () => createSSRApp({ data: () => state, render });

renderToString(createApp()).then((html) => {
  document.getElementById("app").innerHTML = html;
  createApp().mount("#app");
  window.setState = (changes) => void Object.assign(state, changes);
});
