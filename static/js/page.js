// What every page does: dialogs, confirmations, menus and copy buttons.

function openAsked() {
  const named = location.hash && document.getElementById(location.hash.slice(1));
  const dialog = named instanceof HTMLDialogElement ? named : document.querySelector("dialog[data-open]");
  if (dialog && dialog === named) history.replaceState(null, "", location.pathname + location.search);
  dialog?.showModal();
}

async function copy(button) {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if (button?.hasAttribute("data-copy")) copy(button);
  closeMenus(target);
});

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.ticks) return;
  for (const box of document.getElementsByName(target.dataset.ticks)) box.checked = target.checked;
});

document.addEventListener("input", ({ target }) => {
  const { narrows, mostBytes } = target.dataset;
  if (mostBytes) target.setCustomValidity(target.files[0]?.size > mostBytes ? `It may be ${Math.floor(mostBytes / 1e6)} MB at most.` : "");
  for (const row of narrows ? document.getElementById(narrows).children : []) {
    row.hidden = !row.querySelector(":checked") && !row.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.busy) Object.assign(event.submitter, { textContent: form.dataset.busy, disabled: true });
  if (!form.dataset.confirm) return;
  event.preventDefault();
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = form.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = form.querySelector("button").textContent;
  dialog.returnValue = "";
  // A live page may take the form apart while the question is open. What was asked about is sent.
  const asked = form.cloneNode();
  for (const [name, value] of new FormData(form)) asked.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  dialog.onclose = () => {
    if (dialog.returnValue === "yes") document.body.appendChild(asked).submit();
  };
  dialog.showModal();
});

// A live part of the page whose subject has gone, or is no longer ours to see, must not stay as it was.
document.addEventListener("htmx:responseError", ({ target, detail }) => {
  if (target.matches("[hx-select]") && [403, 404].includes(detail.xhr.status)) location.reload();
});

// A new project most likely lies where the person who makes it is.
const zone = document.querySelector("select[name=time_zone]");
if (zone && !zone.value) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

openAsked();
