// Keys, "select all" and dropping a file. Everything else works without this script.
"use strict";

const rows = [...document.querySelectorAll(".list li")];
const boxes = rows.map((row) => row.querySelector("input"));
const currentRow = () => document.activeElement.closest(".list li");
const focusRow = (at) => rows[Math.max(0, Math.min(rows.length - 1, at))]?.querySelector("a").focus();

function controlFor(key) {
  const selector = `[data-key="${key}"]`;
  if (!rows.length || "u/".includes(key)) return document.querySelector(selector);
  const actsOnSelection = key !== "x" && boxes.some((box) => box.checked);
  return (actsOnSelection ? document.querySelector(".selection") : currentRow())?.querySelector(selector);
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") {
    focusRow(rows.indexOf(currentRow()) + (event.key === "j" ? 1 : -1));
  } else if (/^[nsux/]$/.test(event.key) && !event.repeat) {
    event.preventDefault();
    controlFor(event.key)?.[event.key === "/" ? "focus" : "click"]();
  }
});

document.querySelector("[data-all]")?.addEventListener("change", (event) => {
  for (const box of boxes) box.checked = event.target.checked;
});

// After a decision, go on from the same place in the list.
document.querySelector(".list")?.addEventListener("submit", () => {
  sessionStorage.setItem("row", rows.indexOf(currentRow()));
});
if (sessionStorage.getItem("row") !== null) focusRow(Number(sessionStorage.getItem("row")));
sessionStorage.removeItem("row");

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  if (!event.dataTransfer.files.length) return;
  const form = document.getElementById("drop");
  form.elements.message.files = event.dataTransfer.files;
  form.submit();
});
