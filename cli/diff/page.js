"use strict";

const { causes, problems } = JSON.parse(document.getElementById("rows").textContent);
const search = document.getElementById("search");
const causeById = new Map(causes.map((cause) => [cause.id, cause]));
let chosenCause = null;

for (const cause of causes) {
  const lines = cause.lines.map(([, label, parts]) => `${label} ${parts.join("")}`);
  cause.words = [cause.file, ...cause.remarks, ...lines].join("\n").toLowerCase();
}

// Strings are appended as text nodes, so nothing in the report can become markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function drawLine([op, label, parts]) {
  const words = parts.map((part, place) => (place % 2 ? element("mark", "", part) : part));
  const tint = { "-": "minus", "+": "plus", " ": "" }[op];
  const cells = [[label], [op], words].map((content) => element("span", "", ...content));
  return element("div", `line ${tint}`, ...cells);
}

function drawCause(cause) {
  const choose = element("button", "", "Only these");
  choose.setAttribute("aria-pressed", cause.id === chosenCause);
  choose.addEventListener("click", () => {
    chosenCause = cause.id === chosenCause ? null : cause.id;
    filter();
  });
  return element(
    "article",
    "cause",
    element("h3", "", element("b", "", cause.file), element("span", "", cause.effect), choose),
    ...cause.remarks.map((remark) => element("p", "remark", remark)),
    element("div", "lines", ...cause.lines.map(drawLine)),
    cause.truncated ? element("p", "remark", "… and more lines.") : "",
  );
}

function drawProblem([action, name, why, ids]) {
  const cells = [element("span", action, action), element("span", "name", name), element("span", "why", why)];
  const known = ids.map((id) => causeById.get(id)).filter(Boolean);
  if (!known.length) return element("div", "problem", ...cells);
  const row = element("details", "problem", element("summary", "", ...cells));
  row.addEventListener("toggle", () => row.append(...known.map(drawCause)), { once: true });
  return row;
}

// Draws a page at a time, which keeps the document small however many items match.
function pagedList(id, pageSize, draw) {
  const section = document.getElementById(id);
  const [count, rows, more] = ["small", ".rows", ".more"].map((selector) => section.querySelector(selector));
  let items = [];
  function drawPage() {
    rows.append(...items.slice(rows.children.length, rows.children.length + pageSize).map(draw));
    more.hidden = rows.children.length === items.length;
  }
  more.addEventListener("click", drawPage);
  return (matching, total) => {
    items = matching;
    count.textContent = `${items.length.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    rows.replaceChildren();
    drawPage();
  };
}

const showCauses = pagedList("causes", 10, drawCause);
const showProblems = pagedList("problems", 100, drawProblem);

function filter() {
  const wanted = search.value.trim().toLowerCase();
  const actions = new Set([...document.querySelectorAll("[name=action]:checked")].map((box) => box.value));
  const found = new Set(causes.filter((cause) => cause.words.includes(wanted)).map((cause) => cause.id));
  const inView = new Set();
  const matching = problems.filter(([action, name, why, ids]) => {
    if (!actions.has(action) || (chosenCause && !ids.includes(chosenCause))) return false;
    const named = `${name} ${why}`.toLowerCase().includes(wanted);
    const relevant = named ? ids : ids.filter((id) => found.has(id));
    for (const id of relevant) inView.add(id);
    return named || relevant.length > 0;
  });
  const isShown = (cause) => (chosenCause ? cause.id === chosenCause : inView.has(cause.id));
  showCauses(causes.filter(isShown), causes.length);
  showProblems(matching, problems.length);
}

document.getElementById("causes").hidden = !causes.length;
document.querySelector("nav").addEventListener("input", filter);
filter();
