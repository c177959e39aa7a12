/** The graph's data, and its layout by forces. */
import {
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
  type Simulation,
} from "d3-force";

export interface NodeData {
  id: string;
  type: "entity" | "atom" | "turn" | "page" | "commitment" | "code";
  kind: string;
  label: string;
  at: number;
  scope: string;
  /** Of code: its file and line. */
  place: string;
  group: number;
  seed: boolean;
}

export interface GraphData {
  nodes: NodeData[];
  edges: [source: number, target: number, type: string, weight: number][];
  groups: string[];
  summary: string;
  leftOut: { records: number; edges: number };
  zone: string;
}

export interface Node extends NodeData {
  x: number;
  y: number;
  vx?: number;
  vy?: number;
  fx?: number | null;
  fy?: number | null;
  radius: number;
  edges: Edge[];
}

export interface Edge {
  source: Node;
  target: Node;
  type: string;
  /** It ends at a hub, and is drawn faintly so that it does not hide the rest. */
  faint: boolean;
}

export interface Scene {
  nodes: Node[];
  edges: Edge[];
  simulation: Simulation<Node, undefined>;
}

const TICKS = 110;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

export const other = (edge: Edge, node: Node) => (edge.source === node ? edge.target : edge.source);
export const isRecord = (node: NodeData) => node.type !== "entity" && node.type !== "code";
export const isNamed = (node: NodeData) => !isRecord(node) || node.type === "page";

/** Nodes that were in the scene before keep their places. */
export function buildScene(data: GraphData, before?: Scene): Scene {
  const old = new Map(before?.nodes.map((node) => [node.id, node]));
  const nodes: Node[] = data.nodes.map((node) => {
    const { x = NaN, y = NaN, fx, fy } = old.get(node.id) ?? {};
    return { ...node, x, y, fx, fy, radius: 0, edges: [] };
  });
  const edges: Edge[] = data.edges.map(([source, target, type]) => {
    const edge = { source: nodes[source], target: nodes[target], type, faint: false };
    edge.source.edges.push(edge);
    edge.target.edges.push(edge);
    return edge;
  });
  const hub = Math.max(30, nodes.length * 0.12);
  for (const edge of edges) edge.faint = edge.target.edges.length > hub;
  for (const node of nodes) {
    node.radius = isNamed(node) ? Math.min(4.5 + 1.5 * Math.sqrt(node.edges.length), 17) : 4.2;
  }
  const added = nodes.filter((node) => !old.has(node.id));
  place(added, old.size > 0);

  const pull = ({ source, target, faint }: Edge) =>
    (faint ? 0.04 : source.group === target.group ? 1 : 0.12) /
    Math.sqrt(Math.min(source.edges.length, target.edges.length));
  const simulation = forceSimulation(nodes)
    .force(
      "link",
      forceLink<Node, Edge>(edges)
        .strength(pull)
        .distance((e) => (e.faint ? 150 : 22) + e.target.radius),
    )
    .force(
      "charge",
      forceManyBody<Node>()
        .theta(1.2)
        .strength((node) => (isNamed(node) ? -170 : -42)),
    )
    .force(
      "x",
      forceX<Node>().strength((node) => (node.edges.length ? 0.06 : 0.1)),
    )
    .force(
      "y",
      forceY<Node>().strength((node) => (node.edges.length ? 0.085 : 0.14)),
    )
    .force("collide", nodes.length > 600 ? null : forceCollide<Node>((node) => node.radius + 2.5))
    .force("community", together(nodes))
    .alphaMin(0.02)
    .alphaDecay(1 - 0.02 ** (1 / TICKS))
    .alpha(
      added.length > nodes.length / 2 ? 1 : added.length ? 0.35 : (before?.simulation.alpha() ?? 0),
    )
    .stop();
  return { nodes, edges, simulation };
}

/** Draws each community toward its own centre, so that communities do not interleave. */
function together(nodes: Node[]) {
  const groups: Node[][] = [];
  for (const node of nodes) if (node.group >= 0) (groups[node.group] ??= []).push(node);
  return (alpha: number) =>
    groups.forEach((members) => {
      const mean = (axis: "x" | "y") =>
        members.reduce((sum, node) => sum + node[axis], 0) / members.length;
      const [x, y] = [mean("x"), mean("y")];
      for (const node of members) {
        node.vx! += (x - node.x) * alpha * 0.09;
        node.vy! += (y - node.y) * alpha * 0.09;
      }
    });
}

/** Starting each community in a patch of its own, the forces need few steps and cross few edges. */
function place(added: Node[], nearNeighbours: boolean) {
  const spiral = (n: number, step: number) =>
    [Math.cos, Math.sin].map((along) => step * Math.sqrt(n + 0.5) * along(n * GOLDEN_ANGLE));
  const groups = Math.max(...added.map((node) => node.group), 0) + 1;
  const spread = 26 * Math.sqrt(added.length / groups);
  const members = new Map<number | string, number>();
  for (const node of added) {
    const anchor =
      nearNeighbours && node.edges.map((edge) => other(edge, node)).find((near) => !isNaN(near.x));
    const patch = anchor ? anchor.id : node.group;
    const [x, y] = anchor
      ? [anchor.x, anchor.y]
      : spiral(node.group < 0 ? groups : node.group, spread);
    const [dx, dy] = spiral(members.get(patch) ?? 0, 9);
    members.set(patch, (members.get(patch) ?? 0) + 1);
    Object.assign(node, anchor ? { x: x + dx, y: y + dy } : { x: 1.1 * x + dx, y: 0.9 * y + dy });
  }
}

/** The node that an arrow key leads to: the nearest, favouring those straight ahead. */
export function nextToward(from: Node, [dx, dy]: number[], nodes: Node[]): Node | undefined {
  let best: [number, Node?] = [Infinity];
  for (const node of nodes) {
    const ahead = (node.x - from.x) * dx + (node.y - from.y) * dy;
    const aside = Math.abs((node.x - from.x) * dy - (node.y - from.y) * dx);
    if (ahead > 0 && ahead + 2 * aside < best[0]) best = [ahead + 2 * aside, node];
  }
  return best[1];
}
