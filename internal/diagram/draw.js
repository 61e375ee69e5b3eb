import { CHOSEN, NEITHER } from "./model.js";

/**
 * The part of the diagram that is on the screen, in CSS pixels.
 * @typedef {object} Viewport
 * @property {number} width
 * @property {number} height
 * @property {number} left how far it is scrolled
 * @property {number} top
 * @property {number} rowHeight
 */

export const HEADER = 92, MAX_ROW = 24;
const TEXT_ROW = 13, MARGIN = 24, DIAGRAM_SHARE = 0.55, MAX_ARROWS = 1500;
const BANDS = ["#fff", "#dcebfb", "#fdebd3", "#d5d9e2"];
const FONT = "system-ui, sans-serif";

/**
 * Returns the distance between hosts, and the width that the diagram needs.
 * @param {import("./model.js").Model} model
 * @param {number} width of the viewport
 */
export function measure(model, width) {
  const lane = Math.max(13, Math.min(72, (width * 0.5) / Math.max(model.lanes, 1)));
  return { lane, width: Math.max(width, MARGIN + lane * model.lanes + width * (1 - DIAGRAM_SHARE)) };
}

/**
 * Draws only what is on the screen, and at most one event for each line of
 * pixels, so the cost of a frame does not grow with the log.
 * @param {CanvasRenderingContext2D} pen
 * @param {import("./model.js").Model} model
 * @param {Viewport} view
 */
export function draw(pen, model, view) {
  const { data, shown } = model, { rowHeight } = view;
  const { lane } = measure(model, view.width);
  const laneX = (/** @type {number} */ host) => MARGIN + model.laneOf[host] * lane - view.left;
  const rowY = (/** @type {number} */ row) => HEADER + (row + 0.5) * rowHeight - view.top;
  const colour = (/** @type {number} */ host) => data.colours[host % data.colours.length];
  const first = Math.floor(view.top / rowHeight);
  const end = Math.min(shown.length, Math.ceil((view.top + view.height - HEADER) / rowHeight));
  const step = Math.ceil(1 / rowHeight), band = rowHeight * step;
  // With many hosts the text stays on the screen, and the lanes scroll behind it.
  const textX = Math.min(MARGIN + model.lanes * lane - view.left, view.width * DIAGRAM_SHARE), radius = Math.max(1, Math.min(5, rowHeight / 3));

  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, view.width, view.height);
  for (let row = first; row < end; row += step) {
    const relation = model.relation[shown[row]];
    if (relation === NEITHER && model.chosen < 0) continue;
    pen.fillStyle = BANDS[relation];
    pen.fillRect(0, Math.floor(rowY(row) - rowHeight / 2), view.width, Math.ceil(band) + 1); // whole pixels leave no seams
  }

  pen.textBaseline = "middle";
  for (let row = first; row < end; row += step) {
    const event = shown[row], y = rowY(row), inset = rowHeight > 8 ? 2 : 0;
    if (shown.subarray(row, row + step).some((e) => model.matches[e])) {
      pen.fillStyle = "#ffe45c";
      pen.fillRect(textX - 6, y - rowHeight / 2 + inset, view.width, Math.max(1, band - 2 * inset));
    }
    if (rowHeight < TEXT_ROW) continue;
    const name = model.name(event);
    pen.font = `${event === model.chosen ? 600 : 400} ${Math.min(13, rowHeight - 2)}px ${FONT}`;
    pen.fillStyle = colour(data.host[event]);
    pen.fillText(name, textX, y);
    pen.fillStyle = "#1c2230";
    pen.fillText(data.message[event].slice(0, 300), textX + pen.measureText(name).width + 10, y);
  }

  pen.save();
  pen.beginPath();
  pen.rect(0, 0, textX - 8, view.height);
  pen.clip();
  pen.globalAlpha = 0.4;
  data.hosts.forEach((_, host) => {
    pen.fillStyle = colour(host);
    if (!model.hidden[host]) pen.fillRect(laneX(host) - 1, 0, 2, Math.min(view.height, rowY(shown.length)));
  });
  pen.globalAlpha = 1;

  const arrows = [];
  for (let m = 0; m < data.sends.length; m++) {
    const from = model.rowOf[data.sends[m]], to = model.rowOf[data.receives[m]];
    if (from >= 0 && to >= 0 && Math.min(from, to) < end && Math.max(from, to) >= first) arrows.push(m);
  }
  pen.strokeStyle = pen.fillStyle = rowHeight < 4 ? "#5565" : "#556";
  pen.lineWidth = 1;
  for (let i = 0; i < arrows.length; i += Math.ceil(arrows.length / MAX_ARROWS)) {
    const send = data.sends[arrows[i]], receive = data.receives[arrows[i]];
    arrow(pen, laneX(data.host[send]), rowY(model.rowOf[send]), laneX(data.host[receive]), rowY(model.rowOf[receive]), rowHeight < 8 ? 0 : radius);
  }

  for (let row = first; row < end; row++) {
    const event = shown[row], host = data.host[event], x = laneX(host), y = rowY(row);
    const chosen = model.relation[event] === CHOSEN;
    if (row % step !== 0 && !chosen) continue;
    pen.fillStyle = colour(host);
    if (radius < 2) {
      pen.fillRect(x - 2, y - 1, 4, 2);
    } else {
      circle(pen, x, y, radius);
      pen.fill();
    }
    if (chosen || event in data.faults) {
      pen.strokeStyle = chosen ? "#1c2230" : "#b3261e";
      pen.lineWidth = 2;
      circle(pen, x, y, Math.max(radius, 2) + 3);
      pen.stroke();
    }
  }
  pen.restore();

  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, view.width, HEADER);
  pen.fillStyle = "#d8dce4";
  pen.fillRect(0, HEADER - 1, view.width, 1);
  pen.font = `600 13px ${FONT}`;
  data.hosts.forEach((name, host) => {
    if (model.hidden[host] || laneX(host) > textX - 8) return;
    pen.save();
    pen.translate(laneX(host), HEADER - 10);
    pen.rotate(lane < 30 ? -0.8 : -0.55);
    pen.fillStyle = colour(host);
    pen.fillText(name.length > 20 ? `${name.slice(0, 9)}…${name.slice(-10)}` : name, 0, 0, lane < 30 ? 105 : 145);
    pen.restore();
  });
}

/** @type {(pen: CanvasRenderingContext2D, x: number, y: number, radius: number) => void} */
function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/**
 * Draws a line with a head that stops at a dot of some radius, or with none for 0.
 * @type {(pen: CanvasRenderingContext2D, fromX: number, fromY: number, toX: number, toY: number, radius: number) => void}
 */
function arrow(pen, fromX, fromY, toX, toY, radius) {
  pen.beginPath();
  pen.moveTo(fromX, fromY);
  pen.lineTo(toX, toY);
  pen.stroke();
  if (radius === 0) return;
  const angle = Math.atan2(toY - fromY, toX - fromX);
  const tipX = toX - radius * Math.cos(angle), tipY = toY - radius * Math.sin(angle);
  pen.beginPath();
  pen.moveTo(tipX, tipY);
  for (const side of [-0.4, 0.4]) pen.lineTo(tipX - 8 * Math.cos(angle + side), tipY - 8 * Math.sin(angle + side));
  pen.fill();
}
