// @ts-check
// Finds what on a page the script can help with. Every page works without it.

import { assistWith, dropSavedDraft, entriesOf, keepDraft } from "./form.js";
import { followChanges, followLog, goOnToApp, refresherOf, showScriptedControls } from "./live.js";

/**
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
const find = (selector) => document.querySelector(selector);

showScriptedControls(document);
dropSavedDraft();
goOnToApp();

const [live, search, siteForm, signInAgain, typed, log] = ["#live", "[role=search]", "#site-form", "#sign-in-again", "#typed", "#log"].map(find);
const part = live ?? find("#results");
const refresh = part && refresherOf(part);
if (refresh && live?.dataset.changes) followChanges(live.dataset.changes, refresh);
if (refresh && search instanceof HTMLFormElement) {
  for (const type of ["input", "change"]) {
    search.addEventListener(type, () => {
      history.replaceState(null, "", `?${entriesOf(search)}`);
      refresh();
    });
  }
}
if (siteForm instanceof HTMLFormElement) assistWith(siteForm);
if (log?.dataset.stream) followLog(log, log.dataset.stream);

// Without this script, the reader signs in in a second tab while this one holds what they typed.
if (signInAgain && typed instanceof HTMLFormElement) {
  signInAgain.removeAttribute("target");
  signInAgain.addEventListener("click", () => keepDraft(typed));
}
find("#sign-out")?.addEventListener("click", () => sessionStorage.clear());
