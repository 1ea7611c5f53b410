// Every page works without this script, which only adds to it.
"use strict";

// Beside each time in UTC, the same time in the reader's zone.
function addLocalTime(time) {
  const moment = new Date(time.dateTime);
  if (moment.getTimezoneOffset() === 0) return;
  const date = moment.getDate() === moment.getUTCDate() ? {} : { month: "short", day: "numeric" };
  const local = document.createElement("span");
  local.textContent = `(${moment.toLocaleString([], { ...date, hour: "2-digit", minute: "2-digit", timeZoneName: "short" })})`;
  time.append(" ", local);
}
document.querySelectorAll("time").forEach(addLocalTime);

// A second click must not send a form twice, and spend an answer of the quota.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy === "true") event.preventDefault();
  form.ariaBusy = "true";
  // The reader may have stopped the request.
  setTimeout(() => (form.ariaBusy = null), 5000);
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// A list that was cut short goes on by itself for half a minute, or until it fills a page. Then its link is left.
async function goOn(list) {
  const deadline = Date.now() + 30_000;
  const startsAtTheTop = !new URLSearchParams(location.search).has(list.id.replace("list-", ""));
  const rows = () => list.querySelector(":scope > ul");
  while (list.querySelector(".unfinished") && (rows()?.children.length ?? 0) < 50 && Date.now() < deadline) {
    const text = await fetch(list.querySelector("a[rel=next]").href).then((answer) => answer.text()).catch(() => "");
    const more = new DOMParser().parseFromString(text, "text/html").getElementById(list.id);
    if (!more) return;
    more.querySelectorAll("time").forEach(addLocalTime);
    const [moreRows, nothing] = [more.querySelector(":scope > ul"), more.querySelector("[data-nothing]")];
    if (moreRows && rows()) {
      rows().append(...moreRows.children);
      moreRows.remove();
    }
    if (nothing && rows()) nothing.remove();
    else if (nothing && startsAtTheTop) nothing.textContent = nothing.dataset.nothing;
    if (startsAtTheTop) more.querySelector(".pager a:not([rel=next])")?.remove();
    for (const end of list.querySelectorAll(":scope > :not(ul)")) end.remove();
    list.append(...more.children);
  }
}
for (const each of document.querySelectorAll(".unfinished")) goOn(each.parentElement);

document.querySelector("form.at-once")?.submit();

addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const each of document.querySelectorAll("details.confirm[open]")) each.open = false;
});

// A Submission that waits for its checker is shown again once that has changed.
const watched = document.querySelector("[data-watch]");
const twinLink = document.querySelector("a[rel=alternate]");
async function watch(seconds) {
  await new Promise((resume) => setTimeout(resume, seconds * 1000));
  const twin = await fetch(twinLink.href).then((answer) => answer.json()).catch(() => null);
  if (twin?.submission && twin.submission.status !== watched.dataset.watch) location.replace(location.pathname);
  else watch(Math.min(seconds * 1.5, 30));
}
if (watched && twinLink) watch(0.5);
