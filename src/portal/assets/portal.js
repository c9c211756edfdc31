// @ts-check
// Finds what on a page the script can help with. Every page works without it.

import { assistWith, dropDraftsOnSignOut, dropSavedDraft, entriesOf, keepDraft } from "./form.js";
import { keepTicks, showTicks, untickAll } from "./list.js";
import { followChanges, followLog, refresherOf, showScriptedControls, warnInTitle } from "./live.js";

/**
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
const find = (selector) => document.querySelector(selector);

showScriptedControls(document);
dropDraftsOnSignOut();
dropSavedDraft();
keepTicks();
warnInTitle();
// Back then comes to the page that asked, and not to a question about sending its form again.
if (find("[data-asks]")) history.replaceState(null, "", location.href);

const [live, search, siteForm, signInAgain, typed, log] = ["#live", "[role=search]", "#site-form", "#sign-in-again", "#typed", "#log"].map(find);
const part = live ?? find("#results");
const refresh = part && refresherOf(part, showTicks);
if (live?.dataset.whose) {
  // Or the list would turn into the reader's own once they had a Site.
  const address = new URL(location.href);
  address.searchParams.set("whose", live.dataset.whose);
  history.replaceState(null, "", address);
}
if (refresh && live?.dataset.changes) followChanges(live.dataset.changes, refresh);
if (refresh && search instanceof HTMLFormElement) {
  for (const type of ["input", "change"]) {
    search.addEventListener(type, ({ target }) => {
      // A search box says "change" again when it loses the focus, as to the box "All".
      if (type === "change" && target instanceof HTMLInputElement) return;
      untickAll();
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

const zone = find("#zone[data-new]");
if (zone instanceof HTMLInputElement) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
