// What every page's script starts with. Strings become text nodes, never markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  // Null and false are left out, so that a child can be `condition && node`.
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

// An attribute whose value is a function listens for the event of that name.
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function card(title, ...children) {
  return html("section", { class: "card" }, html("h2", {}, title), ...children);
}

function facts(valuesByName) {
  const entry = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", { class: "facts" }, Object.entries(valuesByName).map(entry));
}

function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, row("th", headings), rows.map((cells) => row("td", cells)));
}

// Shows draw(i) for the chosen label. A single label gets no button.
function tabs(labels, draw, first = 0) {
  const shown = html("div", { class: "stack" });
  const buttons = labels.map((label, i) => html("button", { click: () => choose(i) }, label));
  function choose(chosen) {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
    shown.replaceChildren();
    fill(shown, {}, draw(chosen));
  }
  choose(first);
  const bar = labels.length > 1 && html("nav", { class: "tabs" }, buttons);
  return html("div", { class: "stack" }, bar, shown);
}

function formatCount(count) {
  return count.toLocaleString("en");
}

function formatSeconds(seconds) {
  return Math.abs(seconds) < 1 ? `${(seconds * 1000).toFixed(2)} ms` : `${seconds.toFixed(3)} s`;
}
