import { loadMeter, type StrengthResponse } from "pwdist-meter";

const input = document.querySelector("input")!;
const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });

function showResult(id: string, result: StrengthResponse): void {
  document.getElementById(id)!.textContent = result.feedback[0]?.message ?? "accepted";
}

worker.onmessage = (event) => showResult("worker", event.data);
input.oninput = async () => {
  worker.postMessage(input.value);
  showResult("page", (await loadMeter()).check(input.value, { locale: "de" }));
};
