const form = document.getElementById("filters");

function applyFilters() {
  const chosen = Object.fromEntries(new FormData(form));
  const operator = chosen.operator.trim().toUpperCase();
  // A filter passes over an element that says nothing on its subject.
  const lists = (element, name) =>
    !chosen[name] || !(name in element.dataset) || element.dataset[name].split(" ").includes(chosen[name]);
  for (const element of document.querySelectorAll("[data-target], [data-hal], [data-kind], [data-operator]")) {
    const isNamed = (element.dataset.operator ?? operator).toUpperCase().includes(operator);
    element.hidden = !(isNamed && ["target", "hal", "kind", "outcome"].every((name) => lists(element, name)));
  }
  if (chosen.outcome) {
    for (const row of document.querySelectorAll("tr.operator")) {
      row.hidden ||= !row.querySelector(`td:not([hidden]) .${chosen.outcome}`);
    }
  }
  for (const note of document.querySelectorAll(".none")) {
    note.hidden = Boolean(note.parentElement.querySelector(".finding:not([hidden])"));
  }
}

form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
// Going back to the page restores the form, without an input event.
window.addEventListener("pageshow", applyFilters);
