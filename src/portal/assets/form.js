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
  for (const answer of ["do", "warned", "unchecked"]) entries.delete(answer);
  // The page that says a sign-in has expired cannot know whose it was.
  sessionStorage.setItem(draftKey, JSON.stringify({ user: form.dataset.user ?? draft().user, entries: `${entries}` }));
}

/**
 * @param {URLSearchParams} entries
 * @param {string} wish
 */
async function ask(entries, wish) {
  entries.set("do", wish);
  return pageOf(await fetch(location.pathname, { method: "POST", body: entries, signal: AbortSignal.timeout(60000) }));
}

/** @param {HTMLFormElement} form */
async function restoreDraft(form) {
  const { user, entries } = draft();
  if (!entries || user !== form.dataset.user || location.search) return;
  // Or what is typed meanwhile would be lost.
  form.inert = true;
  const filled = await ask(new URLSearchParams(entries), "restore").catch(() => undefined);
  const parts = filled?.getElementById("site-form")?.childNodes;
  if (parts) form.replaceChildren(...parts);
  form.inert = false;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} wish
 */
async function summarize(form, wish) {
  const page = await ask(entriesOf(form), wish).catch(() => undefined);
  for (const id of ["estimate", "as-yaml"]) {
    const [shown, fresh] = [document, page].map((whole) => whole?.getElementById(id));
    if (!shown || !fresh) {
      document.getElementById("unestimated")?.removeAttribute("hidden");
      throw new Error("the form was refused");
    }
    morph(shown, fresh);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
async function copyYaml(form, button) {
  const text = summarize(form, "copy").then(() => {
    const yaml = document.getElementById("yaml")?.textContent;
    if (!yaml) throw new Error("the page says why there is no YAML");
    return new Blob([yaml], { type: "text/plain" });
  });
  // A promise, since some browsers allow a write only while the press lasts.
  const [written] = await Promise.allSettled([navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]), text]);
  button.textContent = (written.status === "fulfilled" ? button.dataset.done : button.dataset.failed) ?? "";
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
  // A late summary must not hide what the button has just said.
  let isCopied = false;
  const summarizeSoon = coalesced(() => (isCopied ? Promise.resolve() : summarize(form, "summary")));
  const changed = () => {
    isCopied = false;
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
      isCopied = true;
      copyYaml(form, target);
    } else if (target.id === "cancel") {
      sessionStorage.removeItem(draftKey);
    } else if (target.id === "drop-draft") {
      sessionStorage.removeItem(draftKey);
      location.replace(location.pathname);
    }
  });
  // Only the page that a save leads to drops the draft. If the press never arrives, the draft is still there.
  form.addEventListener("submit", () => sessionStorage.setItem("sent", draftKey));
}

export function dropSavedDraft() {
  if (location.hash !== "#saved") return;
  sessionStorage.removeItem(sessionStorage.getItem("sent") ?? "");
  history.replaceState(null, "", location.pathname);
}

// Each tab has drafts of its own, so all must hear of a sign-out, even one that is closed and then restored.
export function dropDraftsOnSignOut() {
  const last = localStorage.getItem("signed out") ?? "";
  if (sessionStorage.getItem("signed out") !== last) sessionStorage.clear();
  sessionStorage.setItem("signed out", last);
  addEventListener("storage", ({ key }) => {
    if (key !== "signed out") return;
    sessionStorage.clear();
    document.getElementById("site-form")?.remove();
  });
  document.getElementById("sign-out")?.addEventListener("click", () => {
    sessionStorage.clear();
    localStorage.setItem("signed out", `${Date.now()}`);
  });
}
