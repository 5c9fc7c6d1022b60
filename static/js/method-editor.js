// Adds, moves and removes the rows of a method statement.

const form = document.getElementById("method");
const steps = document.getElementById("steps");

/** Django reads the rows in the order of the numbers in their names. */
function renumber() {
  [...steps.children].forEach((row, number) => {
    for (const element of row.querySelectorAll("*")) {
      for (const name of ["name", "id", "for", "aria-describedby"]) {
        const value = element.getAttribute(name);
        if (value) element.setAttribute(name, value.replaceAll(/steps-(\d+|__prefix__)-/g, `steps-${number}-`));
      }
    }
  });
  form.elements["steps-TOTAL_FORMS"].value = steps.children.length;
  form.elements["steps-INITIAL_FORMS"].value = 0;
}

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  const row = target.closest(".step");
  const action = button?.dataset.do;
  if (action === "up") row.previousElementSibling?.before(row);
  if (action === "down") row.nextElementSibling?.after(row);
  if (action === "remove") row.remove();
  if (action === "add") steps.append(document.getElementById("new-step").content.cloneNode(true));
  if (!action) return;
  renumber();
  (action === "add" ? steps.lastElementChild.querySelector("input") : button).focus();
});
renumber();
