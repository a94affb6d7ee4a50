
/** The timeline, and the queue depths that share its axis. */
const timeline = (() => {
  const canvas = byId("timeline"), queueCanvas = byId("queues");
  const LEFT = 56, TOP = 22, TALLEST_ROW = 34, MOST_ARROWS = 1500;
  // The values of a span. START is stored as the gap after the span before.
  const START = 0, LENGTH = 1, SITE = 2, CALLS = 3, BUSY = 4, WAITING = 5, WIDTH = 6;
  const QUEUES = [["point", "Posted receives"], ["waiting", "Unexpected messages"]];

  /** The visible times and rows; rows are fractional. */
  const view = { start: 0, end: data.duration, top: 0, bottom: 1 };
  /** @type {Row[]} */
  let rows = [];
  /** @type {Map<number, number>} the first row of each rank */
  let rowOf = new Map();
  /** @type {Instance|null} */
  let marked = null;

  for (const { spans } of data.rows) {
    for (let i = WIDTH; i < spans.length; i += WIDTH) spans[i + START] += spans[i - WIDTH + START] + spans[i - WIDTH + LENGTH];
  }

  /** @type {() => number} */
  const width = () => Math.max(canvas.clientWidth - LEFT, 1);
  /** @type {() => number} */
  const height = () => canvas.clientHeight - TOP;
  /** @type {(time: number) => number} */
  const xOf = (time) => LEFT + ((time - view.start) / (view.end - view.start)) * width();
  /** @type {(x: number) => number} */
  const timeAt = (x) => view.start + ((x - LEFT) / width()) * (view.end - view.start);
  /** @type {(row: number) => number} */
  const yOf = (row) => TOP + ((row - view.top) / (view.bottom - view.top)) * height();
  /** @type {(y: number) => number} */
  const rowAt = (y) => view.top + ((y - TOP) / height()) * (view.bottom - view.top);

  function chooseRows() {
    rows = data.rows.filter((row) => !row.region || byId("show-regions").checked);
    rowOf = new Map(rows.map((row, i) => [row.rank, i]).reverse());
    canvas.style.height = `${TOP + clamp(rows.length * TALLEST_ROW, 120, 500)}px`;
    [view.top, view.bottom] = [0, rows.length];
  }

  /** Returns the index of the first span that ends at or after a time. @param {number[]} spans @param {number} time @returns {number} */
  function seek(spans, time) {
    let low = 0, high = spans.length / WIDTH;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (spans[middle * WIDTH + START] + spans[middle * WIDTH + LENGTH] < time) low = middle + 1;
      else high = middle;
    }
    return low * WIDTH;
  }

  /**
   * Paints one line of pixels per row. A pixel mixes colours by the time that
   * each takes in it, so that thousands of short calls still show their share.
   * @param {number} first @param {number} last @returns {HTMLCanvasElement}
   */
  function paintRows(first, last) {
    const columns = Math.ceil(width()), scale = columns / (view.end - view.start);
    const image = new ImageData(columns, last - first), line = new Float32Array(3 * columns);
    const names = ["computing", "panel", "point", "collective", "other", "waiting", "region"];
    const palette = Object.fromEntries(names.map((name) => [name, channels(name)]));
    let ground = palette.computing;
    /** @type {(start: number, end: number, ink: number[], density: number) => void} */
    const mix = (start, end, ink, density) => {
      const from = Math.max((start - view.start) * scale, 0), to = Math.min((end - view.start) * scale, columns);
      for (let x = Math.floor(from); x < to; x++) {
        const share = (Math.min(to, x + 1) - Math.max(from, x)) * density;
        for (let c = 0; c < 3; c++) line[3 * x + c] += (ink[c] - ground[c]) * share;
      }
    };
    for (let r = first; r < last; r++) {
      const { spans, region, track, traced } = rows[r];
      ground = region || track > 0 ? palette.panel : palette.computing;
      line.fill(0);
      mix(0, traced[0], palette.panel, 1);
      mix(traced[1], data.duration, palette.panel, 1);
      for (let i = seek(spans, view.start); i < spans.length && spans[i + START] <= view.end; i += WIDTH) {
        const start = spans[i + START], length = spans[i + LENGTH], waiting = spans[i + WAITING];
        const ink = palette[data.sites[spans[i + SITE]].family];
        if (spans[i + CALLS] === 1) {
          mix(start, start + waiting, palette.waiting, 1);
          mix(start + waiting, start + length, ink, 1);
        } else if (length > 0) {
          mix(start, start + length, palette.waiting, waiting / length);
          mix(start, start + length, ink, (spans[i + BUSY] - waiting) / length);
        }
      }
      for (let x = 0, at = 4 * columns * (r - first); x < columns; x++, at += 4) {
        for (let c = 0; c < 3; c++) image.data[at + c] = ground[c] + line[3 * x + c];
        image.data[at + 3] = 255;
      }
    }
    const painted = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    painted.getContext("2d").putImageData(image, 0, 0);
    return painted;
  }

  /** Separates tall rows, and names their wide spans. @param {CanvasRenderingContext2D} pen @param {number} first @param {number} last */
  function labelRows(pen, first, last) {
    const tall = yOf(1) - yOf(0), panel = colour("panel"), text = colour("text");
    for (let r = first; r < last && tall >= 6; r++) {
      const { spans, rank, region } = rows[r];
      pen.fillStyle = panel;
      pen.fillRect(LEFT, yOf(r), width(), rowOf.get(rank) === r ? Math.min(tall / 6, 5) : 1);
      for (let i = seek(spans, view.start); tall >= 14 && i < spans.length && spans[i + START] <= view.end; i += WIDTH) {
        const from = Math.max(xOf(spans[i + START]), LEFT), to = Math.min(xOf(spans[i + START] + spans[i + LENGTH]), LEFT + width());
        if (to - from < 12 || spans[i + CALLS] > 1) continue;
        const { name, place } = data.sites[spans[i + SITE]];
        const label = [region ? name : `${name}  ${place}`, name].find((text) => pen.measureText(text).width + 8 < to - from);
        pen.fillStyle = panel;
        pen.fillRect(to - 1, yOf(r), 1, tall);
        pen.fillStyle = region ? text : "#fff";
        if (label) pen.fillText(label, from + 4, yOf(r + 0.56));
      }
    }
  }

  /** Draws the messages in view, unless they would hide the rest. @param {CanvasRenderingContext2D} pen @returns {boolean} */
  function drawArrows(pen) {
    const arrows = [], all = data.arrows;
    for (let i = 0; i < all.length; i += 4) {
      const from = rowOf.get(all[i]) + 0.5, to = rowOf.get(all[i + 2]) + 0.5;
      if (all[i + 1] > view.end || all[i + 3] < view.start || Math.max(from, to) < view.top || Math.min(from, to) > view.bottom) continue;
      if (arrows.push([xOf(all[i + 1]), yOf(from), xOf(all[i + 3]), yOf(to)]) > MOST_ARROWS) return false;
    }
    pen.strokeStyle = `${colour("text")}${arrows.length > 150 ? "44" : "aa"}`;
    pen.beginPath();
    for (const [x0, y0, x1, y1] of arrows) {
      const angle = Math.atan2(y1 - y0, x1 - x0), head = Math.min(6, Math.hypot(x1 - x0, y1 - y0) / 3);
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      for (const turn of [-0.45, 0.45]) {
        pen.moveTo(x1, y1);
        pen.lineTo(x1 - head * Math.cos(angle + turn), y1 - head * Math.sin(angle + turn));
      }
    }
    pen.stroke();
    return true;
  }

  /** Underlines the critical path, and joins those of its legs that have room. @param {CanvasRenderingContext2D} pen */
  function drawPath(pen) {
    const legs = data.path;
    pen.strokeStyle = colour("path");
    pen.lineWidth = 2.5;
    pen.beginPath();
    const join = (/** @type {number} */ i) => legs[i - 1] === legs[i + 1] && xOf(legs[i + 2]) - xOf(legs[i - 2]) >= 24;
    for (let i = 0; i < legs.length; i += 3) {
      const y = yOf(rowOf.get(legs[i]) + 0.88), [from, to] = [1, 2].map((at) => clamp(xOf(legs[i + at]), 0, canvas.clientWidth + 5));
      if (i > 0 && join(i)) pen.lineTo(from, y);
      else pen.moveTo(from, y);
      pen.lineTo(to, y);
    }
    pen.stroke();
    pen.lineWidth = 1;
  }

  /** Spells a time with the digits that tell it from one a step away. @param {number} time @param {number} step @returns {string} */
  function moment(time, step) {
    const unit = clamp(Math.floor(Math.log10(Math.max(view.end, 1)) / 3), 0, 3);
    const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1))));
    return `${(time / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}`;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} first @param {number} last */
  function drawAxes(pen, first, last) {
    pen.fillStyle = colour("muted");
    const step = roundStep(((view.end - view.start) * 100) / width());
    for (let time = Math.ceil(view.start / step) * step; time <= view.end; time += step) {
      pen.fillRect(xOf(time), 4, 1, TOP - 6);
      if (xOf(time) < LEFT + width() - 60) pen.fillText(moment(time, step), xOf(time) + 5, 10);
    }
    pen.textAlign = "right";
    pen.fillText("Rank", LEFT - 8, 10);
    const ranks = rows[last - 1].rank - rows[first].rank + 1, every = roundStep((ranks * 14) / height());
    for (let r = first, labelled = -1; r < last; r++) {
      const group = Math.floor(rows[r].rank / every), y = yOf(r + 0.5);
      if (group === labelled || rowOf.get(rows[r].rank) !== r) continue;
      labelled = group;
      if (y >= TOP && y <= TOP + height() - 4 && (r > first || rows[r].rank % every === 0)) {
        pen.fillText(String(rows[r].rank), LEFT - 8, Math.max(y, TOP + 4));
      }
    }
  }

  function draw() {
    const pen = prepare(canvas), first = Math.floor(view.top), last = Math.min(Math.ceil(view.bottom), rows.length);
    pen.save();
    pen.beginPath();
    pen.rect(LEFT, TOP, width(), height());
    pen.clip();
    pen.imageSmoothingEnabled = last - first > height();
    pen.imageSmoothingQuality = "high";
    pen.drawImage(paintRows(first, last), LEFT, yOf(first), width(), yOf(last) - yOf(first));
    labelRows(pen, first, last);
    if (byId("show-path").checked) drawPath(pen);
    const tooMany = byId("show-arrows").checked && !drawArrows(pen);
    if (marked) {
      const row = rowOf.get(marked.rank), x = xOf(marked.start_ns);
      pen.strokeStyle = colour("focus");
      pen.lineWidth = 2;
      pen.strokeRect(x, yOf(row), xOf(marked.start_ns + marked.length_ns) - x, yOf(row + 1) - yOf(row));
    }
    pen.restore();
    drawAxes(pen, first, last);
    byId("window").textContent = `${duration(view.end - view.start)}${data.modelled ? " (modelled)" : ""}, ` +
      `ranks ${rows[first].rank}–${rows[last - 1].rank}${tooMany ? "; zoom in for messages" : ""}`;
    drawQueues();
  }

  /** Returns the greatest depth under a column of pixels, and its rank. @param {number[]} bins @param {number} x @returns {number[]} */
  function depthAt(bins, x) {
    const [from, to] = [x, x + 1].map((edge) => clamp(Math.floor((timeAt(edge) / data.duration) * (bins.length / 2)), 0, bins.length / 2 - 1));
    let deepest = from;
    for (let i = from; i <= to; i++) if (bins[2 * i] > bins[2 * deepest]) deepest = i;
    return bins.slice(2 * deepest, 2 * deepest + 2);
  }

  function drawQueues() {
    const pen = prepare(queueCanvas), base = queueCanvas.clientHeight - 6;
    const series = data.queues.map((bins) => Array.from({ length: width() }, (_, x) => depthAt(bins, LEFT + x)[0]));
    const most = Math.max(1, ...series.flat());
    pen.fillStyle = colour("line");
    for (const y of [6, base]) pen.fillRect(LEFT, y, width(), 1);
    series.forEach((depths, queue) => {
      pen.fillStyle = `${colour(QUEUES[queue][0])}99`;
      depths.forEach((depth, x) => depth > 0 && pen.fillRect(LEFT + x, base, 1, -Math.max(1, ((base - 6) * depth) / most)));
    });
    pen.fillStyle = colour("muted");
    pen.textAlign = "right";
    pen.fillText(count(most), LEFT - 8, 7);
    pen.fillText("0", LEFT - 8, base);
  }

  /** @param {Point} at @returns {string} */
  function describe({ x, y }) {
    const row = rows[Math.floor(rowAt(y))];
    if (x < LEFT || y < TOP || !row) return "";
    const { spans } = row, i = seek(spans, timeAt(x - 1));
    const heading = `Rank ${row.rank} at ${moment(timeAt(x), timeAt(x + 1) - timeAt(x))}`;
    if (timeAt(x + 1) < row.traced[0] || timeAt(x - 1) > row.traced[1]) return `${heading}\nNot traced`;
    if (i >= spans.length || spans[i + START] > timeAt(x + 1)) return row.region || row.track > 0 ? heading : `${heading}\nOutside MPI`;
    const { name, place } = data.sites[spans[i + SITE]];
    const several = spans[i + CALLS] > 1 ? `${count(spans[i + CALLS])} in a row; the longest is ` : "";
    const waiting = spans[i + WAITING] > 0 ? `, of which ${duration(spans[i + WAITING])} waiting for another rank` : "";
    return `${heading}\n${several}${name} at ${place}\n${duration(spans[i + BUSY])}${waiting}`;
  }

  /** Returns a range of a length from least to most, centred as given and moved inside 0 to most. @type {(low: number, high: number, least: number, most: number) => number[]} */
  const fit = (low, high, least, most) => {
    const length = Math.min(Math.max(high - low, least), most), start = clamp((low + high - length) / 2, 0, most - length);
    return [start, start + length];
  };

  /** @param {number} start @param {number} end @param {number} [top] @param {number} [bottom] */
  function show(start, end, top = view.top, bottom = view.bottom) {
    [view.start, view.end] = fit(start, end, 100, data.duration);
    [view.top, view.bottom] = fit(top, bottom, Math.floor(height() / TALLEST_ROW), rows.length);
    draw();
  }

  /** @param {number} factor below 1 to come closer @param {number} [centre] */
  function zoom(factor, centre = (view.start + view.end) / 2) {
    show(centre + (view.start - centre) * factor, centre + (view.end - centre) * factor);
  }

  /** @param {Point} by pixels */
  function move({ x, y }) {
    const time = timeAt(x) - timeAt(0), down = rowAt(y) - rowAt(0);
    show(view.start - time, view.end - time, view.top - down, view.bottom - down);
  }

  function showAll() {
    show(0, data.duration, 0, rows.length);
  }

  /** Marks a loss, with the rank that caused it in view. @param {Instance} instance */
  function mark(instance) {
    marked = instance;
    const ends = [rowOf.get(instance.rank), rowOf.get(instance.cause_rank)], margin = Math.max(instance.length_ns / 2, 500);
    const around = Math.max(4, Math.abs(ends[0] - ends[1]) / 10);
    show(instance.start_ns - margin, instance.start_ns + instance.length_ns + margin, Math.min(...ends) - around, Math.max(...ends) + 1 + around);
    canvas.scrollIntoView({ block: "nearest" });
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), "0": showAll,
    ArrowLeft: () => move({ x: 100, y: 0 }), ArrowRight: () => move({ x: -100, y: 0 }),
    ArrowUp: () => move({ x: 0, y: 100 }), ArrowDown: () => move({ x: 0, y: -100 }),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** clamp(event.deltaY / 100, -1, 1), timeAt(pointOn(canvas, event).x));
  }, { passive: false });
  canvas.addEventListener("dblclick", showAll);
  // A flat box keeps the ranks, and a narrow one the times.
  addDragging(canvas, draw, (corner, opposite) => {
    const times = opposite.x - corner.x < 8 ? [view.start, view.end] : [timeAt(corner.x), timeAt(opposite.x)];
    show(times[0], times[1], ...(opposite.y - corner.y < 16 ? [] : [rowAt(corner.y), rowAt(opposite.y)]));
  }, move);
  addTips(canvas, describe);
  addTips(queueCanvas, ({ x }) => x < LEFT ? "" : data.queues.map((bins, queue) => {
    const [depth, rank] = depthAt(bins, x);
    return `${QUEUES[queue][1]}: ${depth > 0 ? `${count(depth)} at rank ${rank}` : "none"}`;
  }).join("\n"));

  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-all").onclick = showAll;
  byId("show-arrows").onchange = byId("show-path").onchange = draw;
  byId("show-regions").onchange = () => (chooseRows(), draw());
  byId("show-regions").checked = data.rows.length <= 64;
  byId("show-regions").parentElement.hidden = data.regions.length === 0;
  byId("go-to-rank").hidden = data.size <= 16;
  byId("go-to-rank").onchange = ({ target }) => {
    if (target.value === "") return;
    const found = rows.findIndex((row) => row.rank >= Number(target.value)), row = found < 0 ? rows.length : found;
    show(view.start, view.end, row, row + 1);
  };
  byId("omitted").textContent = data.omitted.join(" ");
  legend("timeline-legend", [
    ["computing", "Computing"], ["waiting", "Waiting for another rank"], ["path", "Critical path"], ["point", "Point-to-point"],
    ["collective", "Collective"], ["other", "Other MPI"], ...(data.regions.length > 0 ? [["region", "Region"]] : []),
  ]);
  legend("queue-legend", QUEUES);
  chooseRows();
  keepDrawn(draw);
  return { mark, unmark: () => ((marked = null), showAll()) };
})();
