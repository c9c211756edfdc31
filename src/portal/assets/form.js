// @ts-check
// Helps with a Site's form: its rows, its estimate and YAML, and a draft of what has been typed.

import { coalesced, morph, pageOf, showScriptedControls } from "./live.js";

/** @param {HTMLFormElement} form */
export const entriesOf = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

// In this tab only, so that the draft outlasts Back, a change of language and a sign-in.
const draftKey = `draft ${location.pathname}`;

/** @returns {{user?: string, entries?: string}} */
const draft = () => JSON.parse(sessionStorage.getItem(draftKey) ?? "{}");

/** @param {HTMLFormElement} form */
export function keepDraft(form) {
  const entries = entriesOf(form);
  entries.delete("do");
  entries.delete("warned");
  // The page that says a sign-in has expired cannot know whose it was.
  sessionStorage.setItem(draftKey, JSON.stringify({ user: form.dataset.user ?? draft().user, entries: `${entries}` }));
}

/**
 * @param {URLSearchParams} entries
 * @param {string} wish
 */
async function ask(entries, wish) {
  entries.set("do", wish);
  return pageOf(await fetch(location.pathname, { method: "POST", body: entries }));
}

/** @param {HTMLFormElement} form */
async function restoreDraft(form) {
  const { user, entries } = draft();
  if (!entries || user !== form.dataset.user || location.search) return;
  // Or what is typed meanwhile would be lost.
  form.inert = true;
  const filled = await ask(new URLSearchParams(entries), "preview").catch(() => undefined);
  const parts = filled?.getElementById("site-form")?.childNodes;
  if (parts) form.replaceChildren(...parts);
  form.inert = false;
}

/** @param {HTMLFormElement} form */
async function summarize(form) {
  const page = await ask(entriesOf(form), "summary");
  for (const id of ["estimate", "as-yaml"]) {
    const [shown, fresh] = [document, page].map((whole) => whole.getElementById(id));
    if (!shown || !fresh) throw new Error("the form was refused");
    morph(shown, fresh);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
async function copyYaml(form, button) {
  const text = summarize(form).then(() => new Blob([document.getElementById("yaml")?.textContent ?? ""], { type: "text/plain" }));
  // A promise, since some browsers allow a write only while the press lasts.
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  button.textContent = button.dataset.done ?? "";
}

/** @param {HTMLFormElement} form */
export function assistWith(form) {
  if (form.hasAttribute("data-sent")) {
    keepDraft(form);
    // Back then comes to the form and its draft, and not to a question about sending it again.
    history.replaceState(null, "", location.pathname);
  } else {
    restoreDraft(form);
  }
  const summarizeSoon = coalesced(() => summarize(form));
  const changed = () => {
    keepDraft(form);
    if (location.search) history.replaceState(null, "", location.pathname);
    summarizeSoon();
  };
  form.addEventListener("input", changed);
  form.addEventListener("change", changed);
  form.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const field = target.closest("fieldset");
    const blank = field?.querySelector("template")?.content.cloneNode(true);
    if (target.matches(".add-row") && blank) {
      field?.querySelector(".rows")?.append(blank);
      showScriptedControls(form);
      /** @type {HTMLElement | null | undefined} */ (field?.querySelector(".row:last-child :is(input, select)"))?.focus();
    } else if (target.matches(".remove-row")) {
      target.closest(".row")?.remove();
      /** @type {HTMLElement | null | undefined} */ (field?.querySelector(".add-row"))?.focus();
      changed();
    } else if (target.id === "copy") {
      copyYaml(form, target);
    } else if (target.id === "cancel") {
      sessionStorage.removeItem(draftKey);
    }
  });
  // The Site's page drops the draft. If the press never arrives, Back still finds it.
  form.addEventListener("submit", () => sessionStorage.setItem("sent", draftKey));
}

export function dropSavedDraft() {
  if (document.getElementById("progress")) sessionStorage.removeItem(sessionStorage.getItem("sent") ?? "");
  sessionStorage.removeItem("sent");
}
