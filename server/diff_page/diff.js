// Draws the causes and the Problems of the page's one .tfp-diff element, and filters them.
(() => {
  "use strict";

  const root = document.querySelector(".tfp-diff");
  const { causes, problems } = JSON.parse(root.querySelector("#rows").textContent);
  const search = root.querySelector("#search");
  const boxes = [...root.querySelectorAll("[name=action]")];
  const causeById = new Map(causes.map((cause) => [cause.id, cause]));
  // The edits to a checker belong to no row, since they revise no Problem.
  const withRows = new Set(problems.flatMap(([, , , ids]) => ids));
  let chosenCause = null;

  for (const cause of causes) {
    const lines = cause.lines.map(({ pointer, parts }) => `${pointer} ${parts.join("")}`);
    cause.words = [cause.file, ...cause.remarks, ...lines].join("\n").toLowerCase();
  }

  // Strings are appended as text nodes, so nothing in the report can become markup.
  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  }

  function drawLine({ op, label, parts, direction, divided }) {
    const text = element("span", "");
    parts.forEach((part, place) => text.append(place % 2 ? element("mark", "", part) : part));
    text.dir = direction;
    const tint = { "-": "minus", "+": "plus", " ": "" }[op];
    const line = element("div", `line ${tint}`, element("span", "", label), element("span", "", op), text);
    return divided ? [element("hr", ""), line] : [line];
  }

  function drawChoice(cause) {
    const button = element("button", "", "Only these");
    button.type = "button";
    button.setAttribute("aria-pressed", cause.id === chosenCause);
    button.addEventListener("click", () => {
      chosenCause = cause.id === chosenCause ? null : cause.id;
      filter();
      (causeList.rowOf(cause)?.querySelector("button") ?? search).focus();
    });
    return button;
  }

  function drawCause(cause) {
    const heading = element("h3", "", element("b", "", cause.file), element("span", "", cause.effect));
    if (withRows.has(cause.id)) heading.append(drawChoice(cause));
    const lines = element("div", "lines");
    for (const line of cause.lines) lines.append(...drawLine(line));
    const remarks = (texts) => texts.filter(Boolean).map((text) => element("p", "remark", text));
    const above = remarks([cause.sharing, ...cause.remarks]);
    return element("article", "cause", heading, ...above, lines, ...remarks([cause.omission]));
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
  function pagedList(id, pageSize, total, draw) {
    const parts = ["small", ".rows", ".empty", ".more"];
    const [count, rows, empty, more] = parts.map((selector) => root.querySelector(`#${id} ${selector}`));
    let items = [];
    function drawPage() {
      rows.append(...items.slice(rows.children.length, rows.children.length + pageSize).map(draw));
      more.hidden = rows.children.length === items.length;
    }
    more.addEventListener("click", () => {
      const place = rows.children.length;
      drawPage();
      const first = rows.children[place].querySelector("summary") ?? rows.children[place];
      if (first.tabIndex < 0) first.tabIndex = -1;
      first.focus();
    });
    return {
      show(matching) {
        items = matching;
        count.textContent = `${items.length.toLocaleString("en")} of ${total.toLocaleString("en")}`;
        empty.hidden = items.length > 0;
        rows.replaceChildren();
        drawPage();
      },
      rowOf(item) {
        const place = items.indexOf(item);
        while (rows.children.length <= place) drawPage();
        return rows.children[place];
      },
    };
  }

  const causeList = pagedList("causes", 10, causes.length, drawCause);
  const problemList = pagedList("problems", 100, problems.length, drawProblem);
  const [whyEmpty, showEverything] = root.querySelector("#problems .empty").children;

  function explainEmpty(wanted) {
    if (!problems.length) return "There is no Problem to list.";
    const unticked = boxes.filter((box) => !box.checked).map((box) => box.value);
    const filters = [
      wanted && `the search for “${wanted}”`,
      chosenCause && "“Only these”",
      unticked.length && `the unticked actions (${unticked.join(", ")})`,
    ];
    return `Every Problem is hidden by ${filters.filter(Boolean).join(" or ")}.`;
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    const actions = boxes.filter((box) => box.checked).map((box) => box.value);
    const found = new Set(causes.filter((cause) => cause.words.includes(wanted)).map((cause) => cause.id));
    const inView = new Set([...found].filter((id) => !withRows.has(id)));
    const matching = problems.filter(([action, name, why, ids]) => {
      if (!actions.includes(action) || (chosenCause && !ids.includes(chosenCause))) return false;
      const named = `${name} ${why}`.toLowerCase().includes(wanted);
      const relevant = named ? ids : ids.filter((id) => found.has(id));
      for (const id of relevant) inView.add(id);
      return named || relevant.length > 0;
    });
    causeList.show(causes.filter((cause) => (chosenCause ? cause.id === chosenCause : inView.has(cause.id))));
    problemList.show(matching);
    whyEmpty.textContent = matching.length ? "" : explainEmpty(search.value.trim());
    showEverything.hidden = !problems.length;
    // A browser would restore the controls after Back without telling this script, so it keeps them itself.
    history.replaceState({ ...history.state, diffFilters: { text: search.value, actions, chosenCause } }, "");
  }

  function setFilters(filters) {
    search.value = filters.text;
    for (const box of boxes) box.checked = filters.actions.includes(box.value);
    chosenCause = causeById.has(filters.chosenCause) ? filters.chosenCause : null;
  }

  showEverything.addEventListener("click", () => {
    setFilters({ text: "", actions: boxes.map((box) => box.value) });
    search.focus();
    filter();
  });
  // A browser takes what lies under the sticky filters to be in view already, and does not scroll to it.
  root.addEventListener("focusin", ({ target }) => {
    if (target.matches("section :focus-visible")) target.scrollIntoView({ block: "nearest" });
  });
  root.querySelector("#causes").hidden = !causes.length;
  root.querySelector("nav").addEventListener("input", filter);
  if (history.state?.diffFilters) setFilters(history.state.diffFilters);
  filter();
})();
