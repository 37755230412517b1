// Keys, "select all", dropping a file, and deciding without leaving the page. All else works without this script.
"use strict";

const rows = () => [...document.querySelectorAll(".list li")];
const boxes = () => [...document.querySelectorAll(".list li input")];
const currentRow = () => document.activeElement.closest(".list li");
const isBusy = () => document.documentElement.ariaBusy === "true";
const waitingKeys = [];

function focusRow(at) {
  rows()[Math.max(0, Math.min(rows().length - 1, at))]?.querySelector("a").focus();
}

// The place in each list outlasts a decision, an undo and a visit to Why.
const place = () => `row of ${location.pathname}`;
document.addEventListener("focusin", () => {
  if (currentRow()) sessionStorage.setItem(place(), rows().indexOf(currentRow()));
});
function returnToPlace() {
  if (sessionStorage.getItem(place()) !== null) focusRow(Number(sessionStorage.getItem(place())));
}
addEventListener("pageshow", () => {
  const isBack = performance.getEntriesByType("navigation")[0].type === "back_forward";
  if (isBack || document.referrer.includes("/why")) returnToPlace();
  else if (!currentRow()) sessionStorage.removeItem(place());
});

function controlFor(key) {
  const selector = `[data-key="${key}"]`;
  if (!rows().length || "u/".includes(key)) return document.querySelector(selector);
  const actsOnSelection = key !== "x" && boxes().some((box) => box.checked);
  return (actsOnSelection ? document.querySelector(".selection") : currentRow())?.querySelector(selector);
}

function press(key) {
  if (isBusy()) waitingKeys.push(key);
  else if (key === "j" || key === "k") focusRow(rows().indexOf(currentRow()) + (key === "j" ? 1 : -1));
  else controlFor(key)?.[key === "/" ? "focus" : "click"]();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("[type=checkbox]")) {
    event.preventDefault();
    currentRow()?.querySelector("a").click();
  } else if (/^[jk]$/.test(event.key) || (/^[nsux/]$/.test(event.key) && !event.repeat)) {
    event.preventDefault();
    press(event.key);
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-all]")) for (const box of boxes()) box.checked = event.target.checked;
});

// The second half of a double click would land on the message that has moved up.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post" || form.enctype === "multipart/form-data") return;
  event.preventDefault();
  if (isBusy()) return;
  document.documentElement.ariaBusy = "true";
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form, event.submitter) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.redirected) history.replaceState(null, "", response.url);
    document.body.replaceWith(page.body);
    document.title = page.title;
    document.querySelector(".notice")?.scrollIntoView({ block: "nearest" });
    returnToPlace();
  } catch {
    waitingKeys.length = 0;
    alert("spamnb did not answer. Is 'spamnb review' still running?");
  }
  document.documentElement.ariaBusy = "false";
  while (waitingKeys.length && !isBusy()) press(waitingKeys.shift());
});

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  if (!event.dataTransfer.files.length) return;
  const form = document.getElementById("drop");
  form.elements.message.files = event.dataTransfer.files;
  form.submit();
});
