// @ts-check
/* global Chart */
// Draws one table's charts. It shares one script element with page.js, which formats the figures.
"use strict";

/**
 * @typedef {{label: string, data: number[], tone: string}} Series
 * @typedef {{title: string, note: string, kind: "bars" | "rows" | "lines", labels: string[],
 *     series: Series[], unit: (value: number) => string}} Plot
 */

/** @type {(health: Health) => Plot} */
function storagePlot({ storage, dataFiles }) {
  const live = dataFiles && Math.min(dataFiles.bytes, storage.data.bytes);
  const parts = [
    ...(dataFiles ? [["Live data", live], ["Other data", storage.data.bytes - live]] : [["Data", storage.data.bytes]]),
    ["Metadata files", storage.tableMetadata.bytes],
    ["Manifest lists", storage.manifestLists.bytes],
    ["Manifests", storage.manifests.bytes],
    ["Other metadata", storage.statistics.bytes + storage.otherMetadata.bytes],
  ];
  return {
    title: "Storage",
    note: `${counted(storage.total.files, "file")}, ${dollars(storage.dollarsPerMonth)} a month`,
    kind: "rows",
    labels: parts.map(([name, size]) => `${name}, ${bytes(size)}`),
    series: [{ label: "Stored", data: parts.map(([, size]) => size), tone: "--main" }],
    unit: bytes,
  };
}

/** @type {(health: Health) => Plot} */
function sizePlot({ dataFiles }) {
  /** @type {{fromBytes: number, toBytes: ?number, files: number}[]} */
  const bins = dataFiles.histogram;
  return {
    title: "Data files by size",
    note: `${count(dataFiles.smallFiles)} of ${count(dataFiles.files)} are small; the target is ${bytes(dataFiles.targetBytes)}`,
    kind: "rows",
    labels: bins.map((bin) => (bin.toBytes ? `< ${bytes(bin.toBytes)}` : `≥ ${bytes(bin.fromBytes)}`)),
    series: [{ label: "Files", data: bins.map((bin) => bin.files), tone: "--main" }],
    unit: count,
  };
}

/** @type {(health: Health) => Plot} */
function timelinePlot({ snapshots }) {
  /** @type {{start: string, seconds: number, snapshots: number, expirable: number}[]} */
  const periods = snapshots.timeline;
  const seconds = periods[0].seconds;
  const format = new Intl.DateTimeFormat("en-GB", {
    timeZone: "UTC",
    month: "short",
    day: "numeric",
    ...(seconds < 6 * 3600 && { hour: "2-digit", minute: "2-digit" }),
  });
  return {
    title: "Snapshots by age",
    note: `each bar is ${span(seconds)}, in UTC`,
    kind: "bars",
    labels: periods.map((each) => format.format(new Date(each.start))),
    series: [
      { label: "Due to expire", data: periods.map((each) => each.expirable), tone: "--waste" },
      { label: "Retained", data: periods.map((each) => each.snapshots - each.expirable), tone: "--main" },
    ],
    unit: count,
  };
}

/** @type {(health: Health) => Plot} */
function forecastPlot({ forecast, storage }) {
  /** @type {{day: number, addedBytes: number}[]} */
  const points = forecast.curve;
  const today = storage?.tableMetadata.bytes ?? 0;
  return {
    title: storage ? "Metadata files to come" : "Metadata files to come, beyond today's",
    note: forecast.settled
      ? `${dollars(forecast.in90Days.addedDollarsPerMonth)} a month more by day 90`
      : "from under a day of commits, which may be a burst",
    kind: "lines",
    labels: points.map((point) => (point.day ? `day ${point.day}` : "today")),
    series: [
      { label: "No maintenance", data: points.map((point) => today + point.addedBytes), tone: "--waste" },
      { label: "Daily, once level", data: points.map(() => forecast.maintained.storedBytes), tone: "--main" },
    ],
    unit: bytes,
  };
}

/** @param {Plot} plot */
function chartSettings({ kind, labels, series, unit }) {
  /** @param {string} name */
  const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);
  const stacked = kind !== "lines";
  const names = {
    stacked,
    grid: { display: false },
    // Slanted labels would be clipped. Rows keep every label, and columns skip some.
    ticks: { color: colour("--quiet"), maxRotation: 0, autoSkip: kind !== "rows", maxTicksLimit: 9, autoSkipPadding: 12 },
  };
  const values = {
    stacked,
    beginAtZero: true,
    border: { display: false },
    grid: { color: colour("--line") },
    ticks: { color: colour("--quiet"), callback: unit, precision: 0, maxRotation: 0, maxTicksLimit: 5, autoSkipPadding: 12 },
  };
  return {
    type: stacked ? "bar" : "line",
    data: {
      labels,
      datasets: series.map(({ label, data, tone }) => ({
        label,
        data,
        backgroundColor: colour(tone),
        borderColor: colour(tone),
        pointRadius: 0,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: kind === "rows" ? "y" : "x",
      interaction: { mode: "index", axis: kind === "rows" ? "y" : "x", intersect: false },
      scales: kind === "rows" ? { x: values, y: names } : { x: names, y: values },
      plugins: {
        legend: { display: series.length > 1, align: "end", labels: { color: colour("--quiet"), boxWidth: 12 } },
        tooltip: { callbacks: { label: (/** @type {any} */ item) => `${item.dataset.label}: ${unit(item.raw)}` } },
      },
    },
  };
}

/** @type {(parent: HTMLElement, plot: Plot) => void} */
function draw(parent, plot) {
  const canvas = element("canvas", "");
  const spoken = plot.series.map(
    ({ label, data }) => `${label}: ${data.map((value, n) => `${plot.labels[n]} ${plot.unit(value)}`).join("; ")}`,
  );
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${plot.title}. ${spoken.join(". ")}`);
  const caption = element("figcaption", "", plot.title, element("p", "quiet", plot.note));
  parent.append(element("figure", "", caption, element("div", "plot", canvas)));
  // Once the page has its layout, which gives the chart its size.
  queueMicrotask(() => new Chart(canvas, chartSettings(plot)));
}

Chart.defaults.font.family = "system-ui, sans-serif";
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  Object.values(Chart.instances).forEach((/** @type {any} */ chart) => chart.update()),
);
