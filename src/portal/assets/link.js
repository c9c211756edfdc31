// @ts-check
// Brings a link through a sign-in whole. A server never sees its fragment, and a long one fits no redirect.

const [park, resume, onward] = ["#park", "#resume", "[data-onward]"].map((selector) => document.querySelector(selector));

if (park instanceof HTMLAnchorElement) {
  // The portal's pages empty the storage of a tab that they have not seen.
  sessionStorage.setItem("signed out", localStorage.getItem("signed out") ?? "");
  sessionStorage.setItem("gsp link", location.href);
  location.replace(park.href);
} else if (resume instanceof HTMLAnchorElement) {
  const link = sessionStorage.getItem("gsp link");
  sessionStorage.removeItem("gsp link");
  location.replace(link ?? resume.href);
} else {
  // For one page only, which is the one that the last was on its way to.
  const fragment = sessionStorage.getItem("gsp fragment");
  sessionStorage.removeItem("gsp fragment");
  if (fragment && !location.hash) location.replace(fragment);
  const waits = location.pathname.startsWith("/sign-in") || new URLSearchParams(location.search).has("open");
  if (onward instanceof HTMLAnchorElement) location.replace(onward.href + location.hash);
  else if (waits) sessionStorage.setItem("gsp fragment", location.hash);
}

export {};
