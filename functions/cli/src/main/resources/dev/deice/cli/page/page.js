// @ts-check
// Draws the report from the document that `deice probe --json` prints. Names and messages only
// ever become text nodes.
"use strict";

/**
 * @typedef {{code: string, severity: string, message: string, remedy: string, command?: string}} Finding
 * @typedef {{table: string, severity: ?string, findings: Finding[],
 *     error: ?{code: string, message: string, command?: string}, health?: Health}} Table
 * @typedef {Record<string, any>} Health The figures that docs/health.md lists.
 * @typedef {[name: string, value: string, note?: string]} Fact
 */

const ROWS_AT_ONCE = 100;

/** @param {number} value */
const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 });

/** @type {(value: number, noun: string) => string} */
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} value */
function bytes(value) {
  const power = Math.min(6, Math.floor(Math.log10(Math.max(1, value * 1.00005)) / 3));
  return `${count(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB", "PB", "EB"][power]}`;
}

/** @param {number} value */
const dollars = (value) =>
  value < 0.005 ? "under $0.01" : value.toLocaleString("en-US", { style: "currency", currency: "USD" });

/** @param {number} share */
const percent = (share) => `${count(Math.floor(share * 1000) / 10)}%`;

/** @param {number} seconds */
function span(seconds) {
  const [unit, length] =
    seconds >= 172800 || seconds === 86400 ? ["day", 86400] : seconds >= 7200 ? ["hour", 3600] : ["minute", 60];
  return counted(Math.round(seconds / length), unit);
}

/** @type {(tag: string, style: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, style, ...children) {
  const made = document.createElement(tag);
  if (style) made.className = style;
  made.append(...children);
  return made;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(table: Table) => ?number} */
const waste = ({ health }) => health?.wasteBytes ?? null;

/** @type {(table: Table) => ?number} */
const stored = ({ health }) => health?.storage?.total.bytes ?? null;

/** @type {(table: Table) => ?number} */
const cost = ({ health }) => health?.storage?.dollarsPerMonth ?? null;

/** @type {(table: Table, severity: string) => number} */
const found = (table, severity) => table.findings.filter((each) => each.severity === severity).length;

/** @param {Fact} fact */
const factView = ([name, value, note]) =>
  element("div", "", element("dt", "", name), element("dd", "", value), note ? element("dd", "quiet", note) : "");

/** @type {(health: Health) => Fact[]} */
function facts({ snapshots, metadata, storage, dataFiles, deletes, sortOrder, reclaimable }) {
  /** @param {?number} seconds */
  const ago = (seconds) => (seconds === null ? "none on record" : `${span(seconds)} ago`);
  const deleteFiles = deletes && deletes.position.files + deletes.equality.files + deletes.vectors.files;
  return [
    ["Snapshots", count(snapshots.count), `${count(snapshots.expirable)} due to expire`],
    ["Last commit", ago(snapshots.secondsSinceCommit), `${count(snapshots.commitsPerHour)} an hour`],
    ["Last maintenance", ago(snapshots.secondsSinceMaintenance)],
    ["Metadata file", bytes(metadata.fileBytes), metadata.manifests && counted(metadata.manifests.files, "manifest")],
    storage && ["Stored", bytes(storage.total.bytes), `${percent(metadata.share)} metadata`],
    dataFiles && ["Live data", bytes(dataFiles.bytes), counted(dataFiles.records, "row")],
    deleteFiles && ["Delete files", count(deleteFiles), `${count(deletes.dangling.files)} dangling`],
    deletes?.deletedShare && ["Deleted rows", `about ${percent(deletes.deletedShare)}`],
    sortOrder?.meanDepth && ["Sort overlap", `${count(sortOrder.meanDepth)} deep`, `on ${sortOrder.key}`],
    reclaimable?.orphans && ["Orphans", bytes(reclaimable.orphans.bytes), counted(reclaimable.orphans.files, "file")],
  ].filter(Boolean);
}

/** @type {(caption: string, titles: string[], rows: string[][]) => HTMLElement} */
function grid(caption, titles, rows) {
  /** @type {(tag: string, cells: string[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", element("caption", "", caption), row("th", titles), ...rows.map((cells) => row("td", cells)));
}

/** @type {(health: Health) => HTMLElement[]} */
function grids({ forecast, partitions }) {
  const made = [];
  if (partitions?.count > 1) {
    const rows = partitions.worst.map((/** @type {any} */ each) => [
      each.name || "(unpartitioned)",
      count(each.files),
      count(each.smallFiles),
      bytes(each.bytes),
    ]);
    made.push(grid(`The worst of ${counted(partitions.count, "partition")}`, ["Partition", "Files", "Small", "Size"], rows));
  }
  if (forecast.settled && forecast.alternatives.length > 0) {
    const rows = [forecast.maintained, ...forecast.alternatives].map((each, n) => [
      n === 0 ? "As it is" : `With ${each.change}`,
      bytes(each.storedBytes),
      dollars(each.dollarsPerMonth),
    ]);
    made.push(grid("Metadata files under daily maintenance", ["Table", "Stored", "A month"], rows));
  }
  return made;
}

/** @param {Finding} finding */
const findingView = ({ code, severity, message, remedy, command }) =>
  element(
    "div",
    `finding ${severity}`,
    element("p", "", element("span", "badge", severity), element("code", "", code)),
    element("p", "", message),
    element("p", "quiet", remedy),
    command ? element("pre", "command", command) : "",
  );

/** @param {Table} table */
function bodyView({ findings, error, health }) {
  const unsaid = error && !findings.some((finding) => finding.message === error.message);
  const all = unsaid ? [{ ...error, severity: "failed", remedy: "" }, ...findings] : findings;
  const body = element("div", "body", element("div", "findings", ...all.map(findingView)));
  if (health) {
    const charts = element("div", "pair");
    if (health.storage) draw(charts, storagePlot(health));
    if (health.dataFiles?.files) draw(charts, sizePlot(health));
    if (health.snapshots.count) draw(charts, timelinePlot(health));
    if (health.forecast.commitsPerHour) draw(charts, forecastPlot(health));
    body.append(element("dl", "facts", ...facts(health).map(factView)), charts, element("div", "pair", ...grids(health)));
  }
  return body;
}

/** @param {Table} table */
function badges(table) {
  const [critical, warnings] = [found(table, "critical"), found(table, "warning")];
  const shown = [];
  if (table.error) shown.push(element("span", "badge failed", "failed"));
  if (critical) shown.push(element("span", "badge critical", `${critical} critical`));
  if (warnings) shown.push(element("span", "badge warning", counted(warnings, "warning")));
  return shown.length > 0 ? shown : [element("span", "badge healthy", "no warnings")];
}

/** @type {(table: Table) => string | undefined} */
const worstCode = ({ error, findings, severity }) =>
  error?.code ?? findings.find((each) => each.severity === severity && severity !== "info")?.code;

/**
 * A table's charts wait until it is opened, so that thousands of tables stay quick.
 * @type {(table: Table) => HTMLElement}
 */
function tableView(table) {
  /** @type {(value: ?number, unit: (value: number) => string) => HTMLElement} */
  const figure = (value, unit) => (value === null ? element("span", "quiet", "–") : element("span", "", unit(value)));
  const summary = element(
    "summary",
    "row",
    element("span", "title", element("span", "name", table.table), ...badges(table), element("code", "", worstCode(table) ?? "")),
    figure(stored(table), bytes),
    figure(waste(table), bytes),
    figure(cost(table), dollars),
  );
  const view = element("details", "", summary);
  view.addEventListener("toggle", () => view.append(bodyView(table)), { once: true });
  return view;
}

/** @type {(summary: Record<string, any>) => Fact[]} */
const totals = ({ tables, failed, health, storedBytes, dollarsPerMonth, wasteBytes }) =>
  [
    ["Tables", count(tables), failed ? `${count(failed)} failed` : "all were read"],
    ["Health", `${count(health.critical)} critical`, `${count(health.warning)} with warnings`],
    storedBytes && ["Stored", bytes(storedBytes), `${dollars(dollarsPerMonth)} a month`],
    storedBytes && ["Waste", bytes(wasteBytes ?? 0), `${percent(wasteBytes / storedBytes)} of what is stored`],
  ].filter(Boolean);

/**
 * Each ranks the highest first. Ties keep the order by health, waste, cost and name.
 * @type {Record<string, (table: Table) => ?number>}
 */
const RANKS = {
  // The cost in dollars is rounded, and follows the size.
  cost: stored,
  waste,
  health: ({ severity }) => ["warning", "critical"].indexOf(severity ?? ""),
};

/** @type {(tables: Table[], rank: string) => Table[]} */
const ranked = (tables, rank) =>
  [...tables].sort(
    rank === "name" ? (a, b) => a.table.localeCompare(b.table) : (a, b) => (RANKS[rank](b) ?? -1) - (RANKS[rank](a) ?? -1),
  );

/** @type {(table: Table, words: string[]) => boolean} */
function matches({ table, severity, error, findings }, words) {
  const signs = findings.map((each) => `${each.severity} ${each.code}`);
  const text = [table, severity, error ? `failed ${error.code}` : "", ...signs].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/** @param {Table[]} all */
function showTables(all) {
  const tables = ["name", "cost", "waste", "health"].reduce(ranked, all);
  const [filter, rank] = /** @type {HTMLInputElement[]} */ ([byId("filter"), byId("rank")]);
  /** @type {Map<Table, HTMLElement>} */
  const views = new Map();
  /** @type {(table: Table) => HTMLElement} */
  const view = (table) => views.get(table) ?? /** @type {HTMLElement} */ (views.set(table, tableView(table)).get(table));
  /** @type {Table[]} */
  let chosen = [];

  function showMore() {
    const from = byId("tables").childElementCount;
    byId("tables").append(...chosen.slice(from, from + ROWS_AT_ONCE).map(view));
    const shown = byId("tables").childElementCount;
    const matching = chosen.length < all.length ? ` that match, out of ${count(all.length)}` : "";
    byId("shown").textContent =
      shown === all.length ? "" : shown ? `${count(shown)} of ${counted(chosen.length, "table")}${matching}` : "No table matches.";
    byId("more").hidden = shown === chosen.length;
  }

  function choose() {
    const words = filter.value.toLowerCase().split(/\s+/);
    chosen = ranked(tables, rank.value).filter((table) => matches(table, words));
    byId("tables").replaceChildren();
    showMore();
  }

  filter.addEventListener("input", choose);
  rank.addEventListener("change", choose);
  byId("more").addEventListener("click", showMore);
  choose();
  byId("controls").hidden = all.length < 2;
  if (all.length === 1) view(all[0]).toggleAttribute("open");
}

async function show() {
  const packed = Uint8Array.from(atob(byId("report").textContent ?? ""), (each) => each.charCodeAt(0));
  /** @type {{version: string, generatedAt: string, summary: object, tables: Table[]}} */
  const { version, generatedAt, summary, tables } = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  byId("measured").append(`Measured ${generatedAt.slice(0, 16).replace("T", " at ")} UTC by deice ${version}`);
  byId("totals").append(...totals(summary).map(factView));
  showTables(tables);
}

show().catch((error) => byId("measured").append(`This browser could not show the report: ${error}`));
