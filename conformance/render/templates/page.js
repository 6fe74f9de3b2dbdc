// The page is whole without this script, which adds the filters, the view in the URL and the copy buttons.
const { spreads, hals: HALS, outcomes: WORST_FIRST, signs: SIGNS } = JSON.parse(document.getElementById("data").text);
const form = document.forms.filters;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const number = (value) => value.toLocaleString("en");
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function chosenView() {
  const { target, hal, outcome, op } = Object.fromEntries(new FormData(form));
  const operators = op.toUpperCase().split(/[\s,;]+/).filter(Boolean);
  const kinds = form.elements.kind.selectedOptions[0]?.dataset.kinds?.split(" ");
  return {
    target,
    outcome,
    operators,
    hals: hal ? [hal] : HALS,
    // What a row does not know of itself, no filter holds against it.
    hasOperator: (operator) => !operators.length || !operator || operators.includes(operator.toUpperCase()),
    hasKind: (kind) => !kinds || !kind || kinds.includes(kind),
  };
}

function tally(rows, hals) {
  const places = hals.map((hal) => HALS.indexOf(hal));
  const counts = {};
  for (const [, , , letters, cases] of rows) {
    const worst = WORST_FIRST.find((outcome) => places.some((place) => letters[place] === outcome[0]));
    if (worst) counts[worst] = (counts[worst] ?? 0) + cases;
  }
  return counts;
}

function recountTallies(table, view) {
  const { target } = table.closest("[data-target]").dataset;
  const chosen = spreads.filter(([of, operator, kind]) => of === target && view.hasOperator(operator) && view.hasKind(kind));
  for (const row of all(".tally", table)) {
    const { operator: its, kinds } = row.dataset;
    const rows = chosen.filter(([, operator, kind]) => (its ? operator === its : kinds.split(" ").includes(kind)));
    for (const cell of all("td", row)) {
      const counts = tally(rows, cell.dataset.hal ? [cell.dataset.hal] : view.hals);
      const parts = SIGNS.filter(([outcome]) => counts[outcome]).flatMap(([outcome, sign]) => [
        Object.assign(document.createElement("span"), { className: outcome, textContent: sign + number(counts[outcome]) }),
        " ",
      ]);
      cell.replaceChildren(...(parts.length ? parts : ["·"]));
    }
    row.hidden = !row.querySelector(`td:not([hidden]) ${view.outcome ? `.${view.outcome}` : "span"}`);
  }
}

function recountShares(element, view) {
  // A graph's failure is filed under another operator than the one at fault, and is found under both.
  const { atFault } = element.closest("[data-at-fault]")?.dataset ?? {};
  const shares = JSON.parse(element.dataset.shares);
  const isFiledElsewhere = atFault && view.hasOperator(atFault) && !shares.some(([operator]) => operator === atFault);
  const chosen = shares.filter(([operator, kind]) => (isFiledElsewhere || view.hasOperator(operator)) && view.hasKind(kind));
  const under = (hals) => sum(chosen.map(([, , its, cases]) => (its.some((hal) => hals.includes(hal)) ? cases : 0)));
  const own = (selector) => all(selector, element).filter((each) => each.closest("[data-shares]") === element);
  for (const each of own(".cases")) each.textContent = number(under(each.dataset.hal ? [each.dataset.hal] : view.hals));
  for (const each of own(".hals")) each.textContent = view.hals.filter((hal) => under([hal])).join(", ");
  element.hidden ||= !under(view.hals);
}

function redrawTrend(figure, view) {
  const totals = JSON.parse(figure.dataset.counts).map((counts) => sum(view.hals.map((hal) => counts[HALS.indexOf(hal)])));
  all("rect", figure).forEach((bar, run) => bar.setAttribute("height", totals[run]));
  figure.querySelector("svg").viewBox.baseVal.height = Math.max(1, ...totals);
  figure.querySelector("figcaption span").textContent = `${number(totals.at(-1))}, at most ${number(Math.max(...totals))}`;
}

function showView() {
  const view = chosenView();
  for (const element of all("[data-target], [data-hal], [data-outcome], [data-shares]")) {
    const { target = view.target, outcome = view.outcome, hal } = element.dataset;
    const isOther = (view.target && target !== view.target) || (view.outcome && outcome !== view.outcome);
    element.hidden = Boolean(isOther || (hal && !view.hals.includes(hal)));
  }
  for (const table of all("table:has(.tally)")) recountTallies(table, view);
  for (const element of all("[data-shares]")) recountShares(element, view);
  for (const figure of all(".trend")) redrawTrend(figure, view);
  for (const note of all(".none")) note.hidden = Boolean(note.parentElement.querySelector("details:not([hidden])"));
  const unknown = view.operators.filter((name) => !spreads.some(([, operator]) => operator.toUpperCase() === name));
  form.elements.hint.value = unknown.length ? `This run has no ${unknown.join(" or ")}.` : "";
}

function showLinkedGroup() {
  const group = document.getElementById(location.hash.slice(1));
  if (group?.matches("details")) {
    group.open = true;
    group.scrollIntoView();
  }
}

form.addEventListener("input", () => {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
  showView();
});
form.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("hashchange", showLinkedGroup);
window.addEventListener("pageshow", () => {
  const query = new URLSearchParams(location.search);
  for (const field of all("select, input", form)) {
    field.value = query.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  showView();
  showLinkedGroup();
});

for (const button of all(".command button")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    // Unlike navigator.clipboard, this also works where a CI server speaks plain HTTP.
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

form.hidden = false;
const keepClearOfBar = () => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`);
keepClearOfBar();
new ResizeObserver(keepClearOfBar).observe(form);
