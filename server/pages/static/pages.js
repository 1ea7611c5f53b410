// Every page works without this script, which only adds to it.
"use strict";

// Beside each time in UTC, the same time in the reader's zone.
for (const time of document.querySelectorAll("time")) {
  const moment = new Date(time.dateTime);
  if (moment.getTimezoneOffset() === 0) continue;
  const date = moment.getDate() === moment.getUTCDate() ? {} : { month: "short", day: "numeric" };
  const local = document.createElement("span");
  local.textContent = `(${moment.toLocaleString([], { ...date, hour: "2-digit", minute: "2-digit", timeZoneName: "short" })})`;
  time.append(" ", local);
}

// A second click must not send a form twice, and spend an answer of the quota.
for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy === "true") event.preventDefault();
    form.ariaBusy = "true";
    // The reader may have stopped the request.
    setTimeout(() => (form.ariaBusy = null), 5000);
  });
  addEventListener("pageshow", () => (form.ariaBusy = null));
}

document.querySelector("form.at-once")?.submit();

addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const each of document.querySelectorAll("details.confirm[open]")) each.open = false;
});

// A Submission that waits for its checker is shown again once that has changed.
const watched = document.querySelector("[data-watch]");
const twinLink = document.querySelector("a[rel=alternate]");
async function watch(seconds) {
  await new Promise((resume) => setTimeout(resume, seconds * 1000));
  const twin = await fetch(twinLink.href).then((answer) => answer.json(), () => null);
  if (twin?.submission && twin.submission.status !== watched.dataset.watch) location.replace(location.pathname);
  else watch(Math.min(seconds * 1.5, 30));
}
if (watched && twinLink) watch(0.5);
