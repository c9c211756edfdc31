// @ts-check
// Keeps an admin's ticks in the list of Sites through a search and from page to page.

const key = `ticks ${location.pathname}`;

/** @returns {Set<string>} */
const ticked = () => new Set(JSON.parse(sessionStorage.getItem(key) ?? "[]"));

/** @returns {HTMLInputElement[]} */
const boxes = () => [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("#list [name=site]"))];

export function showTicks() {
  const [uids, count] = [ticked(), document.getElementById("ticked")];
  for (const box of boxes()) box.checked = uids.has(box.value);
  if (count) count.textContent = uids.size ? `${uids.size} ${count.dataset.words}` : "";
}

// "All" was ticked for the Sites that the search had found.
export function untickAll() {
  const all = document.getElementById("all");
  if (all instanceof HTMLInputElement) all.checked = false;
}

export function keepTicks() {
  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.matches("#list [name=site]")) return;
    const uids = ticked();
    if (target.checked) uids.add(target.value);
    else uids.delete(target.value);
    sessionStorage.setItem(key, JSON.stringify([...uids]));
    showTicks();
  });
  document.getElementById("live")?.addEventListener(
    "formdata",
    ({ formData }) => {
      for (const uid of ticked()) formData.append("site", uid);
    },
    true,
  );
  document.getElementById("chosen")?.closest("form")?.addEventListener("submit", () => sessionStorage.removeItem(key));
  showTicks();
}
