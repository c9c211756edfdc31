// @ts-check
// Keeps pages and logs fresh, and edits rows. The server renders and escapes all markup.

/**
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
const find = (selector) => document.querySelector(selector);

function showScriptedControls() {
  for (const control of document.querySelectorAll(".scripted")) control.removeAttribute("hidden");
  for (const control of document.querySelectorAll(".unscripted")) control.remove();
}

/**
 * Returns a function that soon replaces the element with the one in the server's answer. One request runs at a time,
 * and the last call is never lost.
 * @param {string} id
 * @param {() => Promise<Response>} ask
 * @returns {() => Promise<void>}
 */
function refresher(id, ask) {
  let isWanted = false;
  let isRunning = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      isWanted = false;
      // A lost connection leaves the page as it is, until the next change.
      await ask().then((answer) => replace(id, answer)).catch(() => {});
    }
    isRunning = false;
  };
}

/**
 * @param {string} id
 * @param {Response} answer
 */
async function replace(id, answer) {
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById(id);
  const shown = document.getElementById(id);
  // The Site has gone, or the reader is signed out.
  if (!fresh && id === "live" && answer.status < 500) location.reload();
  if (!fresh || !shown || fresh.isEqualNode(shown)) return;
  const focused = shown.contains(document.activeElement) ? document.activeElement?.id : "";
  shown.replaceChildren(...fresh.childNodes);
  showScriptedControls();
  if (focused) document.getElementById(focused)?.focus();
  goOnToApp();
}

// The reader came from the Site's address while it was not ready.
function goOnToApp() {
  const open = find("#open[data-onward]");
  if (open instanceof HTMLAnchorElement) location.replace(open.href);
}

/**
 * @param {HTMLElement} log
 * @param {string} address
 */
async function followLog(log, address) {
  const mostCharacters = 1 << 20;
  for (;;) {
    try {
      const answer = await fetch(address);
      const pieces = answer.ok ? answer.body?.pipeThrough(new TextDecoderStream()).getReader() : undefined;
      // Each connection starts with the last lines again.
      let text = "";
      for (let piece = await pieces?.read(); piece?.value !== undefined; piece = await pieces?.read()) {
        const isNew = !log.textContent?.startsWith(text + piece.value);
        text = (text + piece.value).slice(-mostCharacters);
        if (!isNew) continue;
        log.textContent = text;
        find("#unfollowed")?.setAttribute("hidden", "");
      }
    } catch {
      // As when the stream ends.
    }
    find("#unfollowed")?.removeAttribute("hidden");
    await new Promise((resolve) => setTimeout(resolve, 5000));
  }
}

/**
 * Without this script, the reader signs in in a second tab while this one holds what they typed.
 * @param {HTMLElement} signIn
 * @param {HTMLFormElement} typed
 */
function keepTyped(signIn, typed) {
  signIn.removeAttribute("target");
  signIn.addEventListener("click", () => sessionStorage.setItem(`typed ${location.pathname}`, `${entriesOf(typed)}`));
}

function restoreTyped() {
  const key = `typed ${location.pathname}`;
  const entries = sessionStorage.getItem(key);
  if (!entries) return;
  sessionStorage.removeItem(key);
  const form = Object.assign(document.createElement("form"), { method: "post", hidden: true });
  for (const [name, value] of new URLSearchParams(entries)) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  HTMLFormElement.prototype.submit.call(form);
}

/** @param {HTMLFormElement} form */
const entriesOf = (form) => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/** @param {string} address */
function followChanges(address) {
  const refresh = refresher("live", () => fetch(location.href));
  /** @type {EventSource | undefined} */
  let changes;
  // A browser has few connections to share among its tabs.
  const connect = () => {
    changes?.close();
    if (document.hidden) return;
    changes = new EventSource(address);
    changes.onopen = changes.onmessage = refresh;
  };
  document.addEventListener("visibilitychange", connect);
  // A browser gives up on a stream that is refused.
  setInterval(() => {
    if (document.hidden || changes?.readyState !== EventSource.CLOSED) return;
    refresh();
    connect();
  }, 10000);
  connect();
}

/** @param {HTMLFormElement} form */
function assistWith(form) {
  const summarize = refresher("summary", () => {
    const body = entriesOf(form);
    body.set("do", "summary");
    return fetch(location.pathname, { method: "POST", body });
  });
  form.addEventListener("change", summarize);
  form.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const field = target.closest("fieldset");
    const blank = field?.querySelector("template")?.content.cloneNode(true);
    if (target.matches(".add-row") && blank) {
      field?.querySelector(".rows")?.append(blank);
      showScriptedControls();
      /** @type {HTMLElement | null | undefined} */ (field?.querySelector(".row:last-child :is(input, select)"))?.focus();
    } else if (target.matches(".remove-row")) {
      target.closest(".row")?.remove();
      /** @type {HTMLElement | null | undefined} */ (field?.querySelector(".add-row"))?.focus();
      summarize();
    }
  });
  document.addEventListener("click", async ({ target }) => {
    const yaml = find("#yaml");
    if (!(target instanceof HTMLElement) || target.id !== "copy" || !yaml) return;
    getSelection()?.selectAllChildren(yaml);
    await navigator.clipboard.writeText(yaml.textContent ?? "");
    target.textContent = target.dataset.done ?? "";
  });
}

showScriptedControls();
const changesAddress = find("#live")?.dataset.changes;
if (changesAddress) followChanges(changesAddress);
const siteForm = find("#site-form");
if (siteForm instanceof HTMLFormElement) {
  restoreTyped();
  assistWith(siteForm);
}
const [signInAgain, typed, log] = ["#sign-in-again", "#typed", "#log"].map(find);
if (signInAgain && typed instanceof HTMLFormElement) keepTyped(signInAgain, typed);
if (log?.dataset.stream) followLog(log, log.dataset.stream);
goOnToApp();
const searchForm = find("[role=search]");
if (searchForm instanceof HTMLFormElement) {
  searchForm.addEventListener("input", refresher("results", () => fetch(`?${entriesOf(searchForm)}`)));
}
