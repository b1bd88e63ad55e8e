import { loadMeter } from "pwdist-meter";

onmessage = async (event) => postMessage((await loadMeter()).check(event.data));
