// Keys and selection for Review, and decisions that do not reload the page. Every form also works without this.
"use strict";

const items = () => [...document.querySelectorAll(".item")];
const boxesOf = (section) => [...section.querySelectorAll("[name=chosen]")];
const currentItem = () => document.activeElement.closest(".item");
let lastTicked = null;
let work = Promise.resolve(); // a key pressed during a decision waits for it, and then acts on the next item

function refresh() {
  document.querySelector(".keys")?.removeAttribute("hidden");
  for (const form of document.querySelectorAll(".for-all")) {
    const boxes = boxesOf(form.closest("section"));
    const ticked = boxes.filter((box) => box.checked).length;
    form.querySelector(".count").textContent = ticked ? `${ticked} selected` : "";
    form.querySelector(".select-all").textContent = ticked && ticked === boxes.length ? "Select none" : "Select all";
    for (const button of form.querySelectorAll("button")) button.disabled = !ticked;
  }
}

function toggleAll(section) {
  const boxes = boxesOf(section);
  const wanted = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = wanted;
  refresh();
}

function tickRange(box) {
  const boxes = boxesOf(box.closest("section"));
  const [first, last] = [boxes.indexOf(box), boxes.indexOf(lastTicked)].sort((a, b) => a - b);
  if (first >= 0) for (const between of boxes.slice(first, last + 1)) between.checked = box.checked;
}

function move(step) {
  const all = items();
  const next = currentItem() ? all[all.indexOf(currentItem()) + step] : all[0];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function showProblem(message) {
  const text = Object.assign(document.createElement("p"), { textContent: message, role: "alert" });
  const toast = Object.assign(document.createElement("div"), { className: "toast bad" });
  toast.append(text);
  document.querySelector("#banners").replaceChildren(toast);
}

// Put a fresh Review in place of this one, keeping the scroll position, the focus and every choice made so far.
function swapIn(fresh, place) {
  const choice = (input) => `${input.form?.elements.fields?.value} ${input.name} ${input.value}`;
  const chosen = new Set([...document.querySelectorAll("main :checked")].map(choice));
  const scrolled = window.scrollY;
  for (const id of ["main", "banners"]) {
    document.getElementById(id).replaceChildren(...fresh.getElementById(id).childNodes);
  }
  for (const input of document.querySelectorAll("main :is([type=checkbox], [type=radio])")) {
    input.checked = chosen.has(choice(input));
  }
  refresh();
  window.scrollTo(0, scrolled);
  if (place >= 0) (items()[place] ?? items().at(-1))?.focus({ preventScroll: true });
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

async function decide(button) {
  const form = button.form;
  const place = items().indexOf(button.closest(".item") ?? currentItem());
  try {
    const body = new URLSearchParams(new FormData(form, button));
    const response = await fetch("/act", { method: "POST", body });
    const reply = await parse(response);
    if (response.redirected) return swapIn(reply, place);
    if (response.ok) return form.submit(); // it would delete or touch more, and shows that first
    swapIn(await parse(await fetch(location.href)), place);
    showProblem(reply.querySelector("[role=alert]").textContent);
  } catch {
    showProblem("The server did not answer as expected. Reload the page.");
  }
}

// With boxes ticked, a key decides for all of them; otherwise for the item that has the focus.
function buttonFor(key) {
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]:enabled`;
  if (key === "u") return document.querySelector(`#banners ${selector}`);
  const section = currentItem()?.closest("section") ?? document.querySelector("section:has([name=chosen]:checked)");
  return section?.querySelector(`.for-all ${selector}`) ?? currentItem()?.querySelector(selector);
}

async function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "x") return currentItem()?.querySelector("[name=chosen]")?.click();
  if (key === "*") return items().length && toggleAll((currentItem() ?? items()[0]).closest("section"));
  const button = buttonFor(key);
  if (button) await decide(button);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !/^[jkx*arbu12]$/.test(event.key)) return;
  if (event.repeat && !/[jk]/.test(event.key)) return; // a key held down decides once
  event.preventDefault();
  work = work.then(() => press(event.key));
});

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("action") !== "/act") return;
  event.preventDefault();
  work = work.then(() => event.submitter.isConnected && decide(event.submitter));
});

document.addEventListener("click", (event) => {
  if (event.target.matches("button") && event.detail > 1) {
    event.preventDefault(); // the second half of a double click would decide the next item
  } else if (event.target.matches(".select-all")) {
    event.preventDefault();
    toggleAll(event.target.closest("section"));
  } else if (event.target.matches(".close")) {
    event.preventDefault();
    document.querySelector("#banners").replaceChildren();
  } else if (event.target.matches("[name=chosen]")) {
    if (event.shiftKey) tickRange(event.target);
    lastTicked = event.target;
    refresh();
  }
});

refresh();
