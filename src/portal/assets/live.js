// @ts-check
// Keeps parts of a page fresh. The server renders and escapes all markup.

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {ParentNode} part */
export function showScriptedControls(part) {
  for (const control of part.querySelectorAll(".scripted")) control.removeAttribute("hidden");
  for (const control of part.querySelectorAll(".unscripted")) control.remove();
}

/** @param {Response} answer */
export async function pageOf(answer) {
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  showScriptedControls(page);
  return page;
}

/**
 * Returns a function that soon does the work. It runs once at a time, and the last call is never lost.
 * @param {() => Promise<void>} work
 * @returns {() => Promise<void>}
 */
export function coalesced(work) {
  let isWanted = false;
  let isRunning = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      await pause(400);
      isWanted = false;
      await work().catch(() => {});
    }
    isRunning = false;
  };
}

/**
 * Changes only what differs, so that selected text, the focus and ticked boxes stay.
 * @param {Node} shown
 * @param {Node} fresh
 */
export function morph(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown instanceof HTMLDetailsElement) fresh.toggleAttribute("open", shown.open);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  /** @param {Node} node */
  const keyOf = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("id") : ""}`;
  const spare = [...shown.childNodes];
  const pairs = [...fresh.childNodes].map((wanted) => {
    const place = spare.findIndex((node) => keyOf(node) === keyOf(wanted));
    return { wanted, kept: place < 0 ? undefined : spare.splice(place, 1)[0] };
  });
  for (const node of spare) node.remove();
  pairs.forEach(({ wanted, kept }, place) => {
    if (kept) morph(kept, wanted);
    if (shown.childNodes[place] !== (kept ?? wanted)) shown.insertBefore(kept ?? wanted, shown.childNodes[place] ?? null);
  });
}

const title = document.title;

// The reader is most likely in another tab, with the Site's app.
export function warnInTitle() {
  const warning = document.getElementById("warnings")?.dataset.title;
  document.title = warning ? `⚠ ${warning} · ${title}` : title;
}

// The reader came from the Site's address while it was not ready.
function goOnToApp() {
  const open = document.querySelector("#open[data-onward]");
  if (!(open instanceof HTMLAnchorElement)) return;
  sessionStorage.removeItem("gsp fragment");
  location.replace(open.href + location.hash);
}

/**
 * Returns a function that brings the part up to date, or says that it may not be.
 * @param {HTMLElement} part
 * @param {() => void} afterwards
 */
export function refresherOf(part, afterwards) {
  return coalesced(async () => {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(15000) }).catch(() => undefined);
    const isReached = answer !== undefined && answer.status < 500;
    document.getElementById("stale")?.toggleAttribute("hidden", isReached);
    if (!isReached) return;
    const page = await pageOf(answer);
    const fresh = page.getElementById(part.id);
    // The Site has gone, or the reader is signed out.
    if (!fresh) return location.reload();
    morph(part, fresh);
    const [warnings, freshWarnings] = [document, page].map((whole) => whole.getElementById("warnings"));
    if (warnings && freshWarnings) morph(warnings, freshWarnings);
    warnInTitle();
    afterwards();
    goOnToApp();
  });
}

/**
 * @param {string} address
 * @param {() => Promise<void>} refresh
 */
export function followChanges(address, refresh) {
  /** @type {EventSource | undefined} */
  let changes;
  let connectedAt = 0;
  // A browser has few connections to share among its tabs.
  const connect = () => {
    changes?.close();
    if (document.hidden) return;
    connectedAt = Date.now();
    changes = new EventSource(address);
    changes.onmessage = changes.onerror = refresh;
    changes.onopen = () => {
      connectedAt = Date.now();
      refresh();
    };
  };
  document.addEventListener("visibilitychange", connect);
  // A browser gives up on a stream that is refused, and waits for ever on one whose server has gone without a word.
  setInterval(() => {
    if (document.hidden || (changes?.readyState !== EventSource.CLOSED && Date.now() - connectedAt < 40000)) return;
    refresh();
    connect();
  }, 5000);
  // A hidden tab follows no changes, but must still come to warn of a stop.
  setInterval(() => document.hidden && refresh(), 60000);
  connect();
}

/**
 * @param {HTMLElement} log
 * @param {string} address
 */
export async function followLog(log, address) {
  const mostCharacters = 1 << 20;
  const shown = log.firstChild instanceof Text ? log.firstChild : log.appendChild(new Text());
  const notice = document.getElementById("unfollowed");
  for (;;) {
    try {
      const answer = await fetch(address, { redirect: "manual" });
      // The reader is signed out.
      if (answer.type === "opaqueredirect") return location.reload();
      const pieces = answer.ok ? answer.body?.pipeThrough(new TextDecoderStream()).getReader() : undefined;
      // Each connection starts with the last lines again.
      let text = "";
      for (let piece = await pieces?.read(); piece?.value !== undefined; piece = await pieces?.read()) {
        // A progress bar draws over its own line.
        const lastLine = text.lastIndexOf("\n") + 1;
        const lines = (text.slice(lastLine) + piece.value).split("\n");
        text = text.slice(0, lastLine) + lines.map((line) => line.slice(line.replace(/\r+$/, "").lastIndexOf("\r") + 1)).join("\n");
        if (shown.data.startsWith(text)) continue;
        // Added to, so that selected text stays selected.
        if (text.startsWith(shown.data)) shown.appendData(text.slice(shown.length));
        else shown.data = text;
        shown.deleteData(0, Math.max(0, shown.length - mostCharacters));
        text = shown.data;
        notice?.setAttribute("hidden", "");
      }
    } catch {
      // As when the stream ends.
    }
    notice?.removeAttribute("hidden");
    await pause(5000);
  }
}
