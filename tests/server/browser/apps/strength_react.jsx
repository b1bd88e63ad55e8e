// A controlled input whose `strength` handler sets state. `?store` keeps it in an external store.
import { useEffect, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";

const INITIAL_STATE = { password: "", score: null, eventCount: 0 };
const subscribers = new Set();
let snapshot = INITIAL_STATE;

function subscribe(subscriber) {
  subscribers.add(subscriber);
  return () => subscribers.delete(subscriber);
}

function setSnapshot(update) {
  snapshot = update(snapshot);
  subscribers.forEach((subscriber) => subscriber());
}

const useStore = () => [useSyncExternalStore(subscribe, () => snapshot), setSnapshot];
const useFormState = location.search === "?store" ? useStore : () => useState(INITIAL_STATE);

function App() {
  const [state, setState] = useFormState();
  useEffect(() => void (window.getState = () => state));
  const onChange = ({ target: { value } }) => setState((old) => ({ ...old, password: value }));
  const onStrength = ({ detail }) =>
    setState((old) => ({ ...old, score: detail?.score ?? null, eventCount: old.eventCount + 1 }));
  return (
    <form>
      <input id="p" value={state.password} onChange={onChange} />
      <password-meter for="p" enforce onstrength={onStrength} />
      <button disabled={state.score < 3}>{state.eventCount}</button>
    </form>
  );
}

createRoot(document.getElementById("app")).render(<App />);
