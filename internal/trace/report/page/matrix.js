
/** Who sends to whom: a row per sender, a column per receiver. */
(() => {
  const canvas = byId("matrix"), { cells, group } = data;
  const LEFT = 62, TOP = 36, SCALE = 84, SMALLEST_CELL = 3;
  const FROM = 0, TO = 1, COUNT = 2, BYTES = 3, INTERNAL = 2, WIDTH = 6;
  const groups = Math.ceil(data.size / group);
  /** The visible square, in groups of ranks. */
  let view = { from: 0, to: 0, length: groups };

  /** @type {() => number} */
  const side = () => Math.max(Math.min(canvas.clientWidth - LEFT - SCALE, canvas.clientHeight - TOP - 2), 40);
  /** @type {() => number} */
  const left = () => LEFT + Math.max(0, (canvas.clientWidth - LEFT - SCALE - side()) / 2);
  /** How many groups share a drawn cell, so that a lone pair stays visible. @type {() => number} */
  const merged = () => Math.ceil((view.length * SMALLEST_CELL) / side());
  /** @type {() => number} */
  const across = () => Math.ceil(view.length / merged());

  /** @type {Map<number, {count: number, bytes: number}>} the drawn cells, by row and column */
  let drawn = new Map();

  function gather() {
    const internal = byId("with-internal").checked ? 1 : 0, per = merged(), n = across();
    drawn = new Map();
    for (let i = 0; i < cells.length; i += WIDTH) {
      const row = Math.floor((cells[i + FROM] - view.from) / per), column = Math.floor((cells[i + TO] - view.to) / per);
      const messages = cells[i + COUNT + internal * INTERNAL];
      if (Math.min(row, column) < 0 || Math.max(row, column) >= n || messages === 0) continue;
      const cell = drawn.get(row * n + column) ?? { count: 0, bytes: 0 };
      cell.count += messages;
      cell.bytes += cells[i + BYTES + internal * INTERNAL];
      drawn.set(row * n + column, cell);
    }
  }

  function draw() {
    gather();
    const pen = prepare(canvas), measure = byId("measure").value, n = across(), step = side() / n, x0 = left();
    const values = [...drawn.values()].map((cell) => cell[measure]);
    const most = values.reduce((a, b) => Math.max(a, b), 0), least = values.reduce((a, b) => Math.min(a, b), most);
    const low = channels("point"), high = channels("waiting"), ground = channels("page");
    /** @type {(heat: number) => string} from pale through blue to red */
    const shade = (heat) => {
      const [a, b, part] = heat < 0.6 ? [ground, low, 0.35 + (heat / 0.6) * 0.65] : [low, high, (heat - 0.6) / 0.4];
      return `rgb(${a.map((value, c) => value + (b[c] - value) * part)})`;
    };
    const range = Math.log1p(most) - Math.log1p(least);
    pen.fillStyle = colour("page");
    pen.fillRect(x0, TOP, side(), side());
    const inner = step >= 8 ? step - 1 : step;
    for (const [key, cell] of drawn) {
      pen.fillStyle = shade(range > 0 ? (Math.log1p(cell[measure]) - Math.log1p(least)) / range : 0.6);
      pen.fillRect(x0 + (key % n) * step, TOP + Math.floor(key / n) * step, inner, inner);
    }
    for (let y = 0; y < side() && drawn.size > 0; y++) {
      pen.fillStyle = shade(range > 0 ? 1 - y / side() : 0.6);
      pen.fillRect(x0 + side() + 12, TOP + y, 8, 1.5);
    }
    pen.fillStyle = colour("muted");
    const spell = measure === "bytes" ? size : count;
    if (drawn.size > 0) {
      pen.fillText(spell(most), x0 + side() + 25, TOP + 6);
      pen.fillText(spell(least), x0 + side() + 25, TOP + side() - 6);
    }
    drawAxes(pen, x0);
    const ranks = merged() * group;
    byId("matrix-note").textContent = drawn.size === 0 ? "No messages here."
      : `${ranks > 1 ? `A cell sums ${ranks} × ${ranks} ranks. ` : ""}Colours are logarithmic. Drag to zoom; double-click for all.`;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} x0 */
  function drawAxes(pen, x0) {
    const ranks = across() * merged() * group, every = roundStep((ranks * (14 + 7 * String(data.size).length)) / side());
    /** @type {(first: number, put: (label: string, offset: number) => void) => void} */
    const ticks = (first, put) => {
      for (let rank = Math.ceil(first / every) * every; rank < Math.min(first + ranks, data.size); rank += every) {
        put(String(rank), ((rank - first + 0.5) / ranks) * side());
      }
    };
    pen.textAlign = "right";
    ticks(view.from * group, (label, offset) => pen.fillText(label, x0 - 6, TOP + offset));
    pen.textAlign = "center";
    ticks(view.to * group, (label, offset) => pen.fillText(label, x0 + offset, TOP - 9));
    pen.fillText("Receiver", x0 + side() / 2, 8);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText("Sender", -TOP - side() / 2, x0 - LEFT + 8);
    pen.restore();
  }

  /** @param {Point} at @returns {number[]} the row and column */
  function cellAt({ x, y }) {
    return [y - TOP, x - left()].map((offset) => Math.floor((offset / side()) * across()));
  }

  /** @param {number} first group @returns {string} */
  function nameRanks(first) {
    const low = first * group, high = Math.min((first + merged()) * group, data.size) - 1;
    return low >= high ? `rank ${low}` : `ranks ${low}–${high}`;
  }

  addTips(canvas, (at) => {
    const [row, column] = cellAt(at);
    if (Math.min(row, column) < 0 || Math.max(row, column) >= across()) return "";
    const cell = drawn.get(row * across() + column);
    return `From ${nameRanks(view.from + row * merged())} to ${nameRanks(view.to + column * merged())}\n` +
      (cell ? `${plural(cell.count, "message")}, ${size(cell.bytes)}` : "Nothing");
  });
  addDragging(canvas, draw, (corner, opposite) => {
    const [top, first] = cellAt(corner), [bottom, last] = cellAt(opposite), per = merged();
    const length = Math.min((Math.max(bottom - top, last - first) + 1) * per, groups);
    view = { from: clamp(view.from + top * per, 0, groups - length), to: clamp(view.to + first * per, 0, groups - length), length };
    draw();
  });
  canvas.addEventListener("dblclick", () => {
    view = { from: 0, to: 0, length: groups };
    draw();
  });
  byId("measure").onchange = draw;
  byId("with-internal").checked = data.messages.count === 0;
  byId("with-internal").parentElement.hidden = data.messages.internal_count === 0;
  byId("with-internal").addEventListener("change", draw);
  keepDrawn(draw);
})();
