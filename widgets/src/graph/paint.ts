/** Drawing a scene on a canvas. */
import { type Edge, isNamed, isRecord, type Node, other, type Scene } from "./scene";
import type { View } from "./view";

export const COLOURS = [
  "#4269d0",
  "#e08b00",
  "#e0553f",
  "#2a9d8f",
  "#a463f2",
  "#d5629f",
  "#3ca951",
  "#5aa5e6",
  "#9c6b4e",
  "#9a9a1f",
];
const NO_COMMUNITY = "#8a8f98";
const LABEL_CHARACTERS = 30;
const MOST_LABELS = 80;

export const colourOf = (group: number) => COLOURS[group] ?? NO_COMMUNITY;

export interface Look {
  visible: (node: Node) => boolean;
  selected: Set<string>;
  /** What a search finds. Everything else fades. */
  found?: Set<string>;
}

export interface Frame extends Look {
  scene: Scene;
  view: View;
  pointed?: Node;
  lasso?: number[];
}

/** Nodes shrink less than the distances between them do, so that they can still be seen. */
export const radiusOn = (node: Node, view: View) => node.radius * Math.min(view.k, 2.5) ** 0.6;

export function paint(canvas: HTMLCanvasElement, frame: Frame) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d")!;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const { color: ink, backgroundColor: paper, fontFamily } = getComputedStyle(canvas);
  const { scene, view, selected, found, pointed } = frame;
  const nodes = scene.nodes.filter(frame.visible);
  const shown = new Set(nodes);

  const chosen = nodes.filter((node) => node === pointed || selected.has(node.id));
  const centres = chosen.length <= 3 ? chosen : [];
  const lit = new Set([
    ...chosen,
    ...centres.flatMap((node) => node.edges.map((e) => other(e, node))),
  ]);
  const bright = (node: Node) => lit.has(node) || (found ? found.has(node.id) : lit.size === 0);

  const edges = scene.edges.filter((edge) => shown.has(edge.source) && shown.has(edge.target));
  const strength = (edge: Edge) => {
    if (centres.includes(edge.source) || centres.includes(edge.target)) return 0.55;
    if (!bright(edge.source) || !bright(edge.target)) return edge.faint ? 0.02 : 0.05;
    return edge.faint ? 0.05 : edge.source.group === edge.target.group ? 0.26 : 0.13;
  };
  pen.strokeStyle = ink;
  for (const edge of edges) {
    pen.globalAlpha = strength(edge);
    pen.beginPath();
    pen.moveTo(view.applyX(edge.source.x), view.applyY(edge.source.y));
    pen.lineTo(view.applyX(edge.target.x), view.applyY(edge.target.y));
    pen.stroke();
  }

  for (const node of nodes) {
    const [x, y, radius] = [view.applyX(node.x), view.applyY(node.y), radiusOn(node, view)];
    const hollow = node.type === "turn" || !isRecord(node);
    outline(pen, node, x, y, node.type === "turn" ? radius * 0.8 : radius);
    pen.globalAlpha = 1;
    pen.fillStyle = paper;
    pen.fill();
    pen.fillStyle = pen.strokeStyle = colourOf(node.group);
    const alpha = bright(node) ? 1 : 0.18;
    pen.globalAlpha = alpha * (node.type === "turn" ? 0 : hollow ? 0.28 : 1);
    pen.fill();
    pen.globalAlpha = alpha;
    pen.lineWidth = isRecord(node) ? 1.3 : 2;
    if (hollow) pen.stroke();
    if (selected.has(node.id) || node === pointed || node.seed) {
      outline(pen, node, x, y, radius + 3);
      pen.strokeStyle = ink;
      pen.globalAlpha = chosen.includes(node) ? 1 : 0.45 * alpha;
      pen.lineWidth = selected.has(node.id) ? 2 : 1;
      pen.stroke();
    }
  }

  const rank = (node: Node) =>
    (node === pointed ? 1e6 : 0) +
    (selected.has(node.id) ? 1e5 : 0) +
    (isNamed(node) ? 1e3 : 0) +
    (node.seed ? 500 : 0) +
    node.edges.length;
  const roomy = view.k > 1.5 || nodes.length < 50;
  const labelled = nodes
    .filter(
      (node) =>
        bright(node) &&
        (isNamed(node) || roomy || found || node.seed || (centres.length && lit.has(node))),
    )
    .sort((a, b) => rank(b) - rank(a));
  Object.assign(pen, {
    globalAlpha: 1,
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 3.5,
    strokeStyle: paper,
    fillStyle: ink,
  });
  label(pen, labelled, frame, [width, height], fontFamily);

  if (frame.lasso) {
    const [x0, y0, x1, y1] = frame.lasso;
    pen.globalAlpha = 0.12;
    pen.fillRect(x0, y0, x1 - x0, y1 - y0);
  }
}

function outline(pen: CanvasRenderingContext2D, node: Node, x: number, y: number, radius: number) {
  pen.beginPath();
  if (node.type === "page") {
    pen.roundRect(x - radius * 0.9, y - radius * 0.9, radius * 1.8, radius * 1.8, 2.5);
  } else if (node.type === "code") {
    for (let corner = 0; corner < 3; corner++) {
      const angle = (corner * 2 * Math.PI) / 3;
      pen.lineTo(x + radius * 1.25 * Math.sin(angle), y - radius * 1.25 * Math.cos(angle));
    }
    pen.closePath();
  } else if (node.type === "commitment") {
    const reach = radius * 1.45;
    for (const [dx, dy] of [
      [0, -1],
      [1, 0],
      [0, 1],
      [-1, 0],
    ])
      pen.lineTo(x + dx * reach, y + dy * reach);
    pen.closePath();
  } else {
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
}

/** Labels the most important first, each where it covers no other, and leaves out the rest. */
function label(
  pen: CanvasRenderingContext2D,
  nodes: Node[],
  { view, pointed }: Frame,
  [width, height]: number[],
  family: string,
) {
  const taken: number[][] = [];
  const named = nodes
    .slice(0, MOST_LABELS)
    .filter(isNamed)
    .map((node) => {
      const [x, y, radius] = [view.applyX(node.x), view.applyY(node.y), 0.7 * radiusOn(node, view)];
      return [x - radius, y - radius, x + radius, y + radius];
    });
  const clearOf =
    (others: number[][]) =>
    ([left, top, right, bottom]: number[]) =>
      left >= 0 &&
      right <= width &&
      top >= 0 &&
      bottom <= height &&
      others.every(([l, t, r, b]) => right < l || left > r || bottom < t || top > b);
  for (const node of nodes) {
    const [x, y, gap] = [view.applyX(node.x), view.applyY(node.y), radiusOn(node, view) + 4];
    if (taken.length >= MOST_LABELS) return;
    if (x < 0 || x > width || y < 0 || y > height) continue;
    const letters = [...node.label];
    const cut = node !== pointed && letters.length > LABEL_CHARACTERS;
    const text = cut
      ? `${letters
          .slice(0, LABEL_CHARACTERS - 1)
          .join("")
          .trimEnd()}…`
      : node.label;
    const major = isNamed(node) && node.edges.length > 5;
    pen.font = `${major ? "600 12.5" : isNamed(node) ? "400 12" : "400 11"}px ${family}`;
    const length = pen.measureText(text).width;
    const spots = [
      [x - length / 2, y + gap + 6],
      [x - length / 2, y - gap - 6],
      [x + gap, y],
      [x - gap - length, y],
    ];
    const boxes = spots.map(([left, middle]) => [
      left - 3,
      middle - 8,
      left + length + 3,
      middle + 8,
    ]);
    let free = boxes.findIndex(clearOf([...taken, ...named]));
    // Only the label of a major node is worth covering another node for.
    if (free < 0 && (major || node === pointed)) free = boxes.findIndex(clearOf(taken));
    if (free < 0) continue;
    taken.push(boxes[free]);
    pen.strokeText(text, spots[free][0], spots[free][1]);
    pen.fillText(text, spots[free][0], spots[free][1]);
  }
}
