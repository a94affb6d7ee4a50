"use strict";

/**
 * @typedef {{name: string, place: string, file: string, function: string}} Site
 * @typedef {{count: number, bytes: number, internal_count: number, internal_bytes: number}} Traffic
 * @typedef {Site & {count: number, total_ns: number, longest_ns: number, waiting_ns: number}} Line
 * @typedef {{rank: number, cause_rank: number, start_ns: number, length_ns: number}} Instance
 * @typedef {{title: string, lost_ns: number, summary: string[], worst: Instance}} Loss
 * @typedef {Loss & {count: number, advice: string, where: Site, cause: Site, origin?: Site}} Finding
 * @typedef {Loss & Site & {after?: Site, waiters: Site}} Cause
 * @typedef {Site & {what: string, on: string, on_path_ns: number, mean_ns: number}} Activity
 * @typedef {{before_ns: number, after_ns: number}} Pairing
 * @typedef {{baseline: string, summary: string[], changes: (Site & {what: string, on_path: Pairing, mean: Pairing})[]}} Comparison
 * @typedef {{rank: number, region: boolean, track: number, traced: number[], spans: number[]}} Row
 * @typedef {{rank: number, traced_ns: number, in_calls_ns: number, waiting_ns: number, most_unexpected: number}} Rank
 * @typedef {{x: number, y: number}} Point
 */

/**
 * The type page of html.go.
 * @type {{program: string, headline: string, modelled: boolean, notes: string[], duration: number, size: number,
 *   empty: boolean, no_findings: string, total: Rank, busiest: Rank[], messages: Traffic, findings: Finding[],
 *   causes: Cause[], critical_path: Activity[], path: number[], comparison: ?Comparison,
 *   efficiency: ?{name: string, value: number, meaning: string}[],
 *   what_if: ?{measured: number, scenarios: {name: string, predicted: number, change: string}[], notes: string[]},
 *   calls: Line[], regions: Line[], sizes: (Traffic & {up_to: number})[],
 *   sites: {name: string, place: string, family: string}[], rows: Row[], omitted: string[], arrows: number[],
 *   group: number, cells: number[], queues: number[][]}}
 */
const data = JSON.parse(byId("data").textContent);

/** @param {string} id @returns {any} */
function byId(id) {
  return document.getElementById(id);
}

/**
 * Strings become text nodes, which is how names from the program stay text.
 * @param {string} tag @param {string} className @param {...(string|Node)} children @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} value @param {number} low @param {number} high @returns {number} */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {number} value @param {number} step @param {string[]} units @returns {string} */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  return `${value >= 999.5 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`;
}

/** @type {(ns: number) => string} */
const duration = (ns) => (ns === 0 ? "0 s" : scaled(ns, 1000, ["ns", "µs", "ms", "s"]));
/** @type {(bytes: number) => string} */
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
/** @type {(n: number) => string} */
const count = (n) => n.toLocaleString("en");
/** @type {(n: number, noun: string) => string} */
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;

/** @param {string} name of a colour in the style sheet @returns {string} */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {string} name @returns {number[]} red, green and blue */
function channels(name) {
  const hex = colour(name);
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** @param {string} id @param {string[][]} entries of colour and label */
function legend(id, entries) {
  for (const [name, label] of entries) {
    const swatch = element("i", "");
    swatch.style.background = `var(--${name})`;
    byId(id).append(element("span", "", swatch, label));
  }
}

/** Returns the least of 1, 2, 5, 10, 20... that is at least so much. @param {number} least @returns {number} */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/** Clears a canvas, and fits it to its size on the screen. @param {HTMLCanvasElement} canvas @returns {CanvasRenderingContext2D} */
function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

/** @param {HTMLCanvasElement} canvas @param {MouseEvent} event @returns {Point} */
function pointOn(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** @param {HTMLCanvasElement} canvas @param {(at: Point) => string} describe gives "" for no tip */
function addTips(canvas, describe) {
  const tip = byId("tip");
  canvas.addEventListener("pointermove", (event) => {
    tip.textContent = event.buttons ? "" : describe(pointOn(canvas, event));
    tip.hidden = !tip.textContent;
    tip.style.left = "0";
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
}

/**
 * Dragging draws a box, which is then chosen. With Shift it moves the picture, if that can move.
 * @param {HTMLCanvasElement} canvas @param {() => void} draw
 * @param {(corner: Point, opposite: Point) => void} choose gets the top left corner first
 * @param {(by: Point) => void} [move]
 */
function addDragging(canvas, draw, choose, move) {
  canvas.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    let from = pointOn(canvas, down);
    const moving = down.shiftKey && move;
    const drag = new AbortController();
    const { signal } = drag;
    addEventListener("pointermove", (event) => {
      const to = pointOn(canvas, event);
      if (moving) {
        move({ x: to.x - from.x, y: to.y - from.y });
        from = to;
        return;
      }
      draw();
      const pen = canvas.getContext("2d");
      pen.fillStyle = `${colour("point")}44`;
      pen.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
    }, { signal });
    addEventListener("pointerup", (event) => {
      drag.abort();
      const to = pointOn(canvas, event);
      if (moving || Math.hypot(to.x - from.x, to.y - from.y) < 8) return draw();
      choose({ x: Math.min(from.x, to.x), y: Math.min(from.y, to.y) }, { x: Math.max(from.x, to.x), y: Math.max(from.y, to.y) });
    }, { signal });
    addEventListener("pointercancel", () => (drag.abort(), draw()), { signal });
  });
}

/** @param {() => void} draw */
function keepDrawn(draw) {
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}
