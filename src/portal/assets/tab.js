// @ts-check
// The portal adds this to an app's pages. It says that there was input, never which, and shows the portal's notices.

/** @typedef {{ words: string, link: [string, string], covers: boolean }} Notice */

(() => {
  // Before the app's own scripts can replace it.
  const send = window.fetch.bind(window);
  let isUsed = false;
  let reportedAt = 0;
  let shown = "null";
  /** @type {HTMLElement | undefined} */
  let box;

  /** @param {Event} event */
  const noteUse = (event) => {
    isUsed ||= event.isTrusted;
  };

  /** @param {Window} frame */
  function listenIn(frame) {
    try {
      for (const type of ["keydown", "input", "pointerdown", "pointermove", "wheel"]) {
        frame.addEventListener(type, noteUse, { capture: true, passive: true });
      }
    } catch {
      // It has another origin. A click or a key there still activates this page.
    }
    for (let place = 0; place < frame.length; place++) listenIn(frame[place]);
  }

  /** @param {Notice | null} notice */
  function show(notice) {
    if (JSON.stringify(notice) === shown) return;
    shown = JSON.stringify(notice);
    box?.remove();
    if (!notice) return;
    const link = Object.assign(document.createElement("a"), { textContent: notice.link[0], href: notice.link[1], target: "_blank" });
    link.style.cssText = "all: revert; margin-left: 1em; color: inherit; font-weight: bold; white-space: nowrap";
    box = Object.assign(document.createElement("div"), { id: "gsp-notice", role: "alert", popover: "manual" });
    const place = notice.covers ? "inset: 0; padding-top: 40vh" : "inset: auto 10vw 2.5em; padding: 0.8em; border-radius: 6px";
    box.style.cssText = `all: initial; position: fixed; ${place}; background: #7a2e0e; color: white; font: 16px sans-serif; text-align: center`;
    box.append(notice.words, link);
    document.documentElement.append(box);
    // Above the app's own dialogs.
    box.showPopover();
  }

  async function tick() {
    // biome-ignore lint/suspicious/noDocumentCookie: it must be set before the app's first request
    document.cookie = "__Host-gsp-tab=1; Secure; Path=/; SameSite=Lax";
    listenIn(window);
    isUsed ||= navigator.userActivation?.isActive;
    if (Date.now() - reportedAt < (document.hidden && !isUsed ? 60000 : 4000)) return;
    const wasUsed = isUsed;
    [isUsed, reportedAt] = [false, Date.now()];
    try {
      const answer = await send(`${location.origin}/.gsp/tab${wasUsed ? "?used" : ""}`, { method: "POST" });
      show(await answer.json());
    } catch {
      isUsed ||= wasUsed;
    }
  }

  tick();
  setInterval(tick, 1000);
})();
