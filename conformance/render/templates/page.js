// The page is whole without this script, which adds the filters, the view in the URL, the arrow keys and the copy buttons.
const { tallies, hals: HALS, outcomes: WORST_FIRST, signs: SIGNS } = JSON.parse(document.getElementById("data").text);
const form = document.forms.filters;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const number = (value) => value.toLocaleString("en");
const named = ([target, operator, kind, letters, cases, type]) => ({ target, operator, kind, letters, cases, type });
const fields = all("select, input");
const TALLIES = tallies.map(named);

function chosenView() {
  const chosen = Object.fromEntries(new FormData(form));
  const operators = chosen.op.toUpperCase().split(/[\s,;]+/).filter(Boolean);
  const kinds = form.elements.kind.selectedOptions[0]?.dataset.kinds?.split(" ");
  return {
    ...chosen,
    operators,
    hals: chosen.hal ? [chosen.hal] : HALS,
    hasOperator: (operator) => !operators.length || operators.includes(operator.toUpperCase()),
    hasSort: ({ kind, type }) => (!kinds || kinds.includes(kind)) && (!chosen.type || type === chosen.type),
  };
}

function byOutcome(some, hals) {
  const places = hals.map((hal) => HALS.indexOf(hal));
  const counts = {};
  for (const { letters, cases } of some) {
    const worst = WORST_FIRST.find((outcome) => places.some((place) => letters[place] === outcome[0]));
    if (worst) counts[worst] = (counts[worst] ?? 0) + cases;
  }
  return counts;
}

function recountTable(table, view) {
  const { target } = table.closest("[data-target]").dataset;
  const chosen = TALLIES.filter((each) => each.target === target && view.hasOperator(each.operator) && view.hasSort(each));
  const byOperator = Map.groupBy(chosen, (each) => each.operator);
  for (const row of all(".tally", table)) {
    const { operator, kinds } = row.dataset;
    const listed = kinds?.split(" ");
    const own = operator ? (byOperator.get(operator) ?? []) : chosen.filter((each) => listed.includes(each.kind));
    const total = byOutcome(own, view.hals);
    row.hidden = !(view.outcome ? total[view.outcome] : Object.keys(total).length);
    for (const cell of row.hidden ? [] : all("td", row)) {
      const counts = cell.dataset.hal ? byOutcome(own, [cell.dataset.hal]) : total;
      const parts = SIGNS.filter(([outcome]) => counts[outcome]).flatMap(([outcome, sign]) => [
        Object.assign(document.createElement("span"), { className: outcome, textContent: sign + number(counts[outcome]) }),
        " ",
      ]);
      cell.replaceChildren(...(parts.length ? parts : ["·"]));
    }
  }
}

function recountEntry(element, view) {
  // A graph's failure is filed under another operator than the one at fault, and is found under both.
  const { atFault } = element.closest("[data-at-fault]")?.dataset ?? {};
  const own = JSON.parse(element.dataset.tallies).map(named);
  const isFiledElsewhere = atFault && view.hasOperator(atFault) && !own.some((each) => each.operator === atFault);
  const chosen = own.filter((each) => (isFiledElsewhere || view.hasOperator(each.operator)) && view.hasSort(each));
  const under = (hals) => Object.values(byOutcome(chosen, hals)).reduce((total, cases) => total + cases, 0);
  element.querySelector(".cases")?.replaceChildren(number(under(view.hals)));
  element.querySelector(".hals")?.replaceChildren(view.hals.filter((hal) => under([hal])).join(", "));
  element.hidden ||= !under(view.hals);
}

function redrawTrend(figure, view) {
  const totals = JSON.parse(figure.dataset.counts).map((counts) => counts[view.hal] ?? 0);
  all("rect", figure).forEach((bar, run) => bar.setAttribute("height", totals[run]));
  figure.querySelector("svg").viewBox.baseVal.height = Math.max(1, ...totals);
  figure.querySelector("figcaption span").textContent = `${number(totals.at(-1))}, at most ${number(Math.max(...totals))}`;
}

/** The filters that a cell of a map stands for. An operator's heading stands for the operator alone. */
function filtersOf(cell) {
  const op = cell.closest("table").rows[0].cells[cell.cellIndex].title;
  const target = cell.closest("tbody")?.dataset.of ?? "";
  return { target, op, hal: "", type: "", [cell.closest("[data-map]").dataset.map]: cell.parentElement.dataset.value ?? "" };
}
const isChosen = (filters) => Object.entries(filters).every(([name, value]) => form.elements[name].value === value);

function showMap(view) {
  for (const map of all("[data-map]")) map.hidden = map.dataset.map !== (view.map || "hal");
  for (const cell of all("[aria-selected]")) cell.removeAttribute("aria-selected");
  for (const heading of all(".map thead .step").filter((each) => each.title === view.op)) {
    const column = all(`.step:nth-child(${heading.cellIndex + 1})`, heading.closest("table"));
    column.find((cell) => isChosen(filtersOf(cell)))?.setAttribute("aria-selected", "true");
  }
}

function showView() {
  const view = chosenView();
  for (const element of all("[data-target], [data-hal], [data-type], [data-outcome], [data-op], [data-tallies]")) {
    // What an element does not say of itself, no filter holds against it.
    const { hal, op, ...its } = element.dataset;
    element.hidden = Boolean(
      ["target", "type", "outcome"].some((name) => view[name] && name in its && its[name] !== view[name]) ||
        (hal && view.hal && !hal.split(" ").includes(view.hal)) ||
        (op && !op.split(" ").some(view.hasOperator)),
    );
  }
  for (const table of all("table:has(.tally)")) recountTable(table, view);
  for (const element of all("[data-tallies]")) recountEntry(element, view);
  for (const figure of all(".trend")) redrawTrend(figure, view);
  for (const note of all(".none")) note.hidden = Boolean(note.parentElement.querySelector("details:not([hidden])"));
  showMap(view);
  const unknown = view.operators.filter((name) => !TALLIES.some((each) => each.operator.toUpperCase() === name));
  document.getElementById("hint").value = unknown.length ? `This run has no ${unknown.join(" or ")}.` : "";
}

const queryOfForm = () => String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
let shown = "";
let isTyping = false;

/** Each choice is a step for Back. The letters of one name are one step. */
function choose(filters, isTyped = false) {
  for (const [name, value] of Object.entries(filters)) form.elements[name].value = value;
  if (queryOfForm() === shown) return;
  shown = queryOfForm();
  history[isTyped && isTyping ? "replaceState" : "pushState"](null, "", location.pathname + (shown && `?${shown}`));
  isTyping = isTyped;
  showView();
}
const NO_FILTERS = Object.fromEntries(all("select, input", form).map((field) => [field.name, ""]));

function followAddress() {
  const query = new URLSearchParams(location.search);
  for (const field of fields) {
    field.value = query.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  isTyping = false;
  if (queryOfForm() !== shown) showView();
  shown = queryOfForm();
  const group = document.getElementById(location.hash.slice(1));
  if (group?.matches("details")) {
    if (group.hidden && location.search) location.replace(location.pathname + location.hash);
    group.open = true;
    group.scrollIntoView();
  }
}

document.addEventListener("input", ({ target }) => choose({}, target.name === "op"));
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.clear.addEventListener("click", () => choose(NO_FILTERS));
window.addEventListener("popstate", followAddress);
// A browser may put old values back into the form after it has gone back.
window.addEventListener("pageshow", followAddress);

function neighbour(step, key) {
  const sideways = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[key];
  const down = step.cellIndex && { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!sideways && !down) return null;
  const line = down ? all(`.step:nth-child(${step.cellIndex + 1})`, step.closest("table")) : all(".step", step.parentElement);
  return line[Math.max(0, Math.min(line.length - 1, line.indexOf(step) + (down || sideways)))];
}

// A map or a chart is one stop for Tab. Within it the arrow keys move, and a line below says what is there.
for (const chart of all(".steps")) {
  const readout = chart.querySelector("output");
  const on = (type, act) =>
    chart.addEventListener(type, (event) => event.target.closest(".step") && act(event.target.closest(".step"), event));
  const describe = (step) => {
    const { target, op, hal, type } = step.matches("td") ? filtersOf(step) : {};
    readout.value = op ? `${op} ${hal || type}: ${step.title}, on ${target}` : step.textContent;
  };
  const moveTo = (step) => {
    step.closest("table, svg").querySelector("[tabindex]").removeAttribute("tabindex");
    step.setAttribute("tabindex", "0");
    step.focus();
  };
  const filterBy = (cell) => cell.cellIndex && choose(isChosen(filtersOf(cell)) ? NO_FILTERS : { ...NO_FILTERS, ...filtersOf(cell) });
  for (const part of all("table, svg", chart)) part.querySelector(".step")?.setAttribute("tabindex", "0");
  readout.value = readout.dataset.help;
  on("pointerover", describe);
  on("focusin", describe);
  on("click", (step) => {
    moveTo(step);
    filterBy(step);
  });
  on("keydown", (step, event) => {
    const next = neighbour(step, event.key);
    if (event.altKey || event.metaKey || !(next || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (next) moveTo(next);
    else filterBy(step);
  });
}

for (const button of all(".command button")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    // Unlike navigator.clipboard, this also works where a CI server speaks plain HTTP.
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

for (const control of [form, ...fields]) control.hidden = false;
