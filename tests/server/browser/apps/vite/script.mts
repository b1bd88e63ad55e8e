import { InputError, loadMeter } from "pwdist-meter";

const meter = await loadMeter();
const { feedback } = meter.check("Zorblat2019", { userInputs: ["kim"], oldPassword: null });
console.log(feedback[0]?.code);
try {
  // @ts-expect-error: the option is named userInputs
  meter.check("Zorblat2019", { user_inputs: ["kim"] });
} catch (error) {
  if (error instanceof InputError) console.log(error.code);
}
