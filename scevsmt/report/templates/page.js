"use strict";
// Users' text reaches the page only as text nodes.
const BATCH = 200;
// In characters: a wider trace goes under both columns.
const NARROW = 56;
const byId = id => document.getElementById(id);
const { results, listings } = JSON.parse(byId("data").textContent);
const list = byId("results");
let matches = results;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function lines(text, tagOf) {
  return element("pre", "listing", text.split("\n").map((line, i) => element(tagOf(line, i), "", line)));
}

function listing([index, marked]) {
  return lines(listings[index], (_, i) => (marked.includes(i) ? "mark" : "span"));
}

function diff(text) {
  const changes = { "-": "del", "+": "ins" };
  return lines(text.trimEnd(), line => (!/^(---|\+\+\+) /.test(line) && changes[line[0]]) || "span");
}

function trace([title, columns, rows, isNumeric]) {
  const row = (cells, tag) => element(
    "tr",
    cells.at(-1).startsWith("the claim fails") && "failing",
    cells.map((cell, i) => element(tag, !isNumeric[i] && "words", cell)),
  );
  return element(
    "table", "trace",
    title && element("caption", "", title),
    element("thead", "", row(columns, "th")),
    element("tbody", "", rows.map(cells => row(cells, "td"))),
  );
}

function widthOf([, columns, rows]) {
  return columns.reduce((sum, name, i) => sum + 2 + Math.max(name.length, ...rows.map(row => row[i]?.length ?? 0)), 0);
}

function body(result) {
  const facts = [["claim", result.claim], ...result.facts];
  const terms = element("dl", "", facts.flatMap(([term, text]) => [element("dt", "", term), element("dd", "", text)]));
  const traces = result.traces && element("div", "traces", result.traces.map(trace));
  const isNarrow = !result.diff && (result.traces ?? []).every(each => widthOf(each) <= NARROW);
  const code = result.diff ? diff(result.diff) : result.listing && listing(result.listing);
  const pictures = byId(`pictures-${result.id}`);
  return element(
    "div", "body",
    element("h2", "", `${result.unit}: ${result.headline}`),
    result.about && element("p", "", result.about),
    element("div", "columns", element("div", "", terms, isNarrow && traces), code),
    !isNarrow && traces,
    result.explanation && listing(result.explanation),
    pictures && element("div", "pictures", pictures.content.cloneNode(true)),
  );
}

function item(result) {
  const summary = element(
    "summary", "",
    element("b", result.verdict, result.verdict),
    element("span", "", result.unit),
    element("span", "faint", result.kind),
    element("code", "", result.claim.includes(result.subject) ? "" : `${result.subject}: `, result.claim.slice(0, 300)),
  );
  const details = element("details", result.status ? "result surprise" : "result", summary);
  details.id = `result-${result.id}`;
  details.addEventListener("toggle", () => {
    details.append(body(result));
    const mark = details.querySelector("mark");
    if (mark) mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 2;
  }, { once: true });
  return details;
}

function showMore() {
  const count = list.childElementCount;
  list.append(...matches.slice(count, count + BATCH).map(item));
  byId("more").hidden = list.childElementCount >= matches.length;
}

function filter() {
  const [verdict, kind] = [byId("verdict").value, byId("kind").value];
  const [words, unexpected] = [byId("name").value.trim().toLowerCase(), byId("unexpected").checked];
  matches = results.filter(each =>
    (!verdict || each.verdict === verdict)
    && (!kind || each.kind === kind)
    && (!unexpected || each.status)
    && [each.unit, each.subject, each.claim].some(text => text.toLowerCase().includes(words)));
  byId("shown").value = `${matches.length.toLocaleString("en")} of ${results.length.toLocaleString("en")}`;
  list.replaceChildren();
  showMore();
}

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", event => event.preventDefault());
for (const select of document.querySelectorAll("select")) select.addEventListener("change", filter);
byId("more").addEventListener("click", showMore);
for (const button of document.querySelectorAll("#summary button")) {
  button.addEventListener("click", () => {
    byId("filters").reset();
    byId("kind").value = button.dataset.kind;
    byId("verdict").value = button.dataset.verdict;
    filter();
  });
}
filter();
if (results.length === 1 || results[0]?.status) list.querySelector("details")?.setAttribute("open", "");
