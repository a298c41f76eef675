// Keys and selection for Review, and decisions that do not reload the page. Every form also works without this.
// A decision is made of what is on the screen when it is pressed, and then waits its turn to be sent. The focus and
// the ticks follow an item's pages and their versions, never its place.
"use strict";

const all = (selector, scope = document) => [...scope.querySelectorAll(selector)];
const items = (scope = document) => all(".item:not(.saving)", scope);
const boxesOf = (scope) => all("[name=chosen]:enabled", scope);
const currentItem = () => document.activeElement.closest(".item:not(.saving)");
const identity = (item) => item && `${item.closest("section").id} ${item.dataset.about}`;
const banners = document.querySelector("#banners");
const saving = new Set(); // the identities of the items whose decisions are on their way
let queue = Promise.resolve();
let released = Promise.resolve(); // a button that is replaced while it is held down is never clicked
let lastTicked = null;

function refresh() {
  document.querySelector(".keys")?.removeAttribute("hidden");
  for (const item of items().filter((item) => saving.has(identity(item)))) {
    item.classList.add("saving");
    for (const control of all("button, input", item)) control.disabled = true;
  }
  for (const form of all(".for-all")) {
    const boxes = boxesOf(form.closest("section"));
    const ticked = boxes.filter((box) => box.checked).length;
    form.querySelector(".count").textContent = ticked ? `${ticked} selected` : "";
    form.querySelector(".select-all").textContent = ticked && ticked === boxes.length ? "Select none" : "Select all";
    for (const button of all("button", form)) button.disabled = !ticked;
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
  const open = items();
  const inSight = () => open.find((item) => item.getBoundingClientRect().top >= 0) ?? open.at(-1);
  const next = currentItem() ? open[open.indexOf(currentItem()) + step] : inSight();
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function showProblem(message, links = []) {
  const text = Object.assign(document.createElement("p"), { textContent: message, role: "alert" });
  const toast = Object.assign(document.createElement("div"), { className: "toast bad" });
  toast.append(text, ...links);
  banners.append(toast);
}

function showPreview(reply) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.append(...reply.querySelector("main").childNodes);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.querySelector(".cancel").autofocus = true;
  dialog.showModal();
}

// Put a fresh Review in place of this one, keeping the scroll position, the focus and every choice made so far.
function swapIn(fresh) {
  const choice = (input) => `${identity(input.closest(".item"))} ${input.name} ${input.value}`;
  const chosen = new Set(all("main :checked").map(choice));
  const [focused, scrolled] = [identity(currentItem()), window.scrollY];
  document.querySelector("main").replaceChildren(...fresh.querySelector("main").childNodes);
  const done = fresh.querySelector(".toast");
  if (done) banners.replaceChildren(...all(".bad", banners), done);
  for (const input of all("main :is([type=checkbox], [type=radio])")) input.checked = chosen.has(choice(input));
  refresh();
  window.scrollTo(0, scrolled);
  items().find((item) => identity(item) === focused)?.focus({ preventScroll: true });
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const bodyOf = (button) => new URLSearchParams(new FormData(button.form, button));

async function send(body, decided = []) {
  const headers = { accept: "text/html" };
  try {
    const response = await fetch("/act", { method: "POST", body, headers });
    if (response.status === 401) {
      saving.clear();
      return location.reload(); // which asks to sign in again
    }
    const reply = await parse(response);
    const fresh = response.redirected ? reply : await parse(await fetch(location.href, { headers }));
    await released;
    for (const item of decided) saving.delete(item);
    swapIn(fresh);
    if (!response.ok) showProblem(reply.querySelector("[role=alert]").textContent, all(".onward", reply));
    else if (!response.redirected) showPreview(reply); // it would touch more than was shown
  } catch {
    showProblem("The server did not answer as expected. Reload the page to see what was done.");
  }
}

// The focus goes on to the next item of its kind that is on the screen now, and to none if there is none.
function decide(button) {
  const body = bodyOf(button);
  const ticked = [...button.form.elements].filter((input) => input.name === "chosen" && input.checked && !input.disabled);
  const decided = [button, ...ticked].map((control) => control.closest(".item")).filter(Boolean);
  const last = decided.includes(currentItem()) ? currentItem() : button.closest(".item");
  if (last) {
    const open = items(last.closest("section"));
    document.activeElement.blur();
    open.slice(open.indexOf(last)).find((item) => !decided.includes(item))?.focus({ preventScroll: true });
  }
  if (!saving.size) for (const problem of all(".bad", banners)) problem.remove();
  const identities = decided.map(identity);
  for (const item of identities) saving.add(item);
  button.closest(".toast")?.remove();
  button.closest("dialog")?.close();
  refresh();
  queue = queue.then(() => send(body, identities));
}

function undoLast() {
  const button = banners.querySelector("[aria-keyshortcuts=u]");
  const body = button && bodyOf(button);
  button?.closest(".toast").remove();
  return body && send(body);
}

// With boxes ticked anywhere, `a` and `r` decide those and nothing else.
function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "x") return currentItem()?.querySelector("[name=chosen]")?.click();
  if (key === "*") return items().length && toggleAll((currentItem() ?? items()[0]).closest("section"));
  if (key === "u") return (queue = queue.then(undoLast));
  const selector = `[aria-keyshortcuts="${key}"]:enabled`;
  const forTicked = all(`.for-all ${selector}`);
  for (const button of forTicked.length || !currentItem() ? forTicked : all(selector, currentItem())) decide(button);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !/^[jkx*arbu12]$/.test(event.key)) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.repeat && !/[jk]/.test(event.key)) return; // a key held down decides once
  event.preventDefault();
  press(event.key);
});

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("action") !== "/act") return;
  event.preventDefault();
  decide(event.submitter);
});

document.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
  });
});

document.addEventListener("click", (event) => {
  if (event.target.matches("button") && event.detail > 1) {
    event.preventDefault(); // the second half of a double click would decide the next item
  } else if (event.target.matches(".select-all")) {
    event.preventDefault();
    toggleAll(event.target.closest("section"));
  } else if (event.target.matches(".close")) {
    event.preventDefault();
    banners.replaceChildren();
  } else if (event.target.matches("dialog .cancel")) {
    event.preventDefault();
    event.target.closest("dialog").close();
  } else if (event.target.matches("[name=chosen]")) {
    if (event.shiftKey) tickRange(event.target);
    lastTicked = event.target;
    refresh();
  }
});

addEventListener("beforeunload", (event) => {
  if (saving.size > 1) event.preventDefault(); // only the first has been sent
});

refresh();
