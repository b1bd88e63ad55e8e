// Collects the user inputs and the old password from a form.
import { emailPattern, maxUserInputs, roles } from "./constants.js";

const matchesPattern = (pattern, text) => RegExp(pattern, "i").test(text);

// The server receives only `name`. `id` and `autocomplete` apply to unnamed and hidden fields.
function getRole(field) {
  const hints = [field.name];
  if (!field.name || field.type === "hidden") hints.push(field.id, field.autocomplete);
  return Object.keys(roles).find((role) => hints.some((hint) => matchesPattern(roles[role], hint)));
}

const isSubmitted = (field) =>
  !field.disabled && (field.checked || !/checkbox|radio|file|submit|button/.test(field.type));

// Mirrors UserFields.collect_context in meter/web/user_context.py.
// If `names` is null, only the field `oldFieldName` is read.
export function collectUserContext(input, names, oldFieldName, record) {
  const isOldField = (field) => oldFieldName && [field.name, field.id].includes(oldFieldName);
  const fields = [...input.getRootNode().querySelectorAll("input,select,textarea")]
    .filter((field) => (names || isOldField(field)) && field.form === input.form && isSubmitted(field));
  const findByRole = (role) => fields.findLast((field) => getRole(field) === role);
  const oldField = fields.findLast(isOldField) ?? findByRole("old") ??
    (findByRole("new") && findByRole("bare")) ?? findByRole("short");
  const isUserInput = (field) => {
    if (field === oldField || !names) return false;
    const role = getRole(field);
    if (names.includes(field.name) || names.includes(field.id)) return role !== "old";
    if (!names.includes("*") || field.type === "password") return false;
    return role ? role === "personal" : matchesPattern(emailPattern, field.value);
  };
  const getValue = (field) => field !== input && field?.value;
  const oldPassword = getValue(oldField) || undefined;
  const values = [record, fields.filter(isUserInput).map(getValue)].flat();
  const userInputs = [...new Set(values.filter(Boolean).map(String))];
  return {
    user_inputs: userInputs.slice(0, oldPassword ? maxUserInputs - 1 : maxUserInputs),
    old_password: oldPassword,
  };
}
