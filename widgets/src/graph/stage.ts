/** The canvas: it runs the layout, and turns the mouse and the keyboard into zoom and selection. */
import { type Look, paint, radiusOn } from "./paint";
import { nextToward, type Node, type Scene } from "./scene";
import { View } from "./view";

export interface StageEvents {
  select(nodes: Node[], how: "replace" | "toggle" | "add"): void;
  expand(node: Node): void;
  announce(node: Node): void;
}

const FRAME_BUDGET_MS = 40;
const MARGIN = 40;
const ARROWS: Record<string, number[]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Stage {
  private scene?: Scene;
  private look: Look = { visible: () => true, selected: new Set() };
  private view = new View();
  private pointed?: Node;
  private lasso?: number[];
  private pressed?: { node?: Node; x: number; y: number; view: View; moved: boolean };
  /** Until the user moves it, the view follows the layout. */
  private following = true;
  private request = 0;
  private resizes = new ResizeObserver(() => this.redraw());
  private themes = new MutationObserver(() => this.redraw());

  constructor(
    private canvas: HTMLCanvasElement,
    private events: StageEvents,
  ) {
    canvas.onwheel = (event) => this.wheel(event);
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = (event) => this.release(event);
    canvas.onpointerleave = canvas.onblur = () => this.point(undefined);
    canvas.ondblclick = () => this.pointed && events.expand(this.pointed);
    canvas.onkeydown = (event) => this.key(event) && event.preventDefault();
    this.resizes.observe(canvas);
    this.themes.observe(document.body, { attributes: true });
  }

  stop() {
    cancelAnimationFrame(this.request);
    this.resizes.disconnect();
    this.themes.disconnect();
  }

  show(scene: Scene | undefined, look: Look) {
    if (scene !== this.scene) {
      this.pointed = scene?.nodes.find((node) => node.id === this.pointed?.id);
      this.canvas.dataset.settled = "false";
    }
    Object.assign(this, { scene, look });
    // A hidden tab gets no animation frames, and must not keep showing what was forgotten.
    if (!scene) this.canvas.width = 0;
    this.redraw();
  }

  /** Frames some nodes, or else all of them from now on. */
  fit(nodes?: Node[]) {
    this.following = !nodes;
    if (nodes) this.frame(nodes);
    this.redraw();
  }

  scale(factor: number) {
    this.moveTo(
      this.view.scaled(factor, this.canvas.clientWidth / 2, this.canvas.clientHeight / 2),
    );
  }

  private moveTo(view: View) {
    this.view = view;
    this.following = false;
    this.redraw();
  }

  private wheel(event: WheelEvent) {
    // Until the graph has been clicked, the wheel scrolls the notebook. A pinch sets ctrlKey.
    if (!event.ctrlKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    const notches = Math.min(Math.max(event.deltaY * (event.deltaMode ? 1 : 0.02), -2), 2);
    this.moveTo(this.view.scaled(1.12 ** -notches, event.offsetX, event.offsetY));
  }

  private visible = () => this.scene?.nodes.filter(this.look.visible) ?? [];

  private frame(nodes: Node[]) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!nodes.length || !width) return;
    const [[left, right], [top, bottom]] = (["x", "y"] as const).map((axis) => {
      const values = nodes.map((node) => node[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const k = Math.min(
      (width - 2 * MARGIN) / (right - left),
      (height - 2 * MARGIN) / (bottom - top),
      2.2,
    );
    this.view = new View(k, (width - k * (left + right)) / 2, (height - k * (top + bottom)) / 2);
  }

  private redraw() {
    this.request ||= requestAnimationFrame(() => {
      const simulation = this.scene?.simulation;
      const moving = () => simulation !== undefined && simulation.alpha() >= simulation.alphaMin();
      // A drag is followed a step a frame. A new layout is hurried.
      const until = performance.now() + (this.pressed ? 0 : FRAME_BUDGET_MS);
      while (moving()) {
        simulation!.tick();
        if (performance.now() >= until) break;
      }
      if (this.following) this.frame(this.scene?.nodes ?? []);
      const { scene, view, pointed, lasso } = this;
      if (scene) paint(this.canvas, { ...this.look, scene, view, pointed, lasso });
      this.canvas.dataset.settled = String(Boolean(scene) && !moving());
      this.request = 0;
      if (moving()) this.redraw();
    });
  }

  private nodeAt({ offsetX, offsetY }: PointerEvent): Node | undefined {
    const { view } = this;
    const outside = (node: Node) =>
      Math.hypot(view.applyX(node.x) - offsetX, view.applyY(node.y) - offsetY) -
      radiusOn(node, view);
    const near = this.visible().filter((node) => outside(node) < 4);
    return near.sort((a, b) => outside(a) - outside(b))[0];
  }

  private point(node?: Node) {
    if (node === this.pointed) return;
    this.pointed = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.redraw();
  }

  private press(event: PointerEvent) {
    if (event.button) return;
    this.canvas.focus({ preventScroll: true });
    this.canvas.setPointerCapture(event.pointerId);
    this.pressed = {
      node: this.nodeAt(event),
      x: event.offsetX,
      y: event.offsetY,
      view: this.view,
      moved: false,
    };
  }

  private move(event: PointerEvent) {
    const { pressed } = this;
    if (!pressed) return this.point(this.nodeAt(event));
    pressed.moved ||= Math.hypot(event.offsetX - pressed.x, event.offsetY - pressed.y) > 3;
    if (!pressed.moved) return;
    if (pressed.node) {
      [pressed.node.fx, pressed.node.fy] = this.view.invert(event.offsetX, event.offsetY);
      this.following = false;
      this.scene?.simulation.alpha(0.1);
    } else if (event.shiftKey) {
      this.lasso = [pressed.x, pressed.y, event.offsetX, event.offsetY];
    } else {
      this.moveTo(pressed.view.shifted(event.offsetX - pressed.x, event.offsetY - pressed.y));
    }
    this.redraw();
  }

  private release(event: PointerEvent) {
    const { pressed, lasso, view } = this;
    this.pressed = this.lasso = undefined;
    if (lasso) {
      const between = (value: number, a: number, b: number) => (value - a) * (value - b) <= 0;
      const inside = (node: Node) =>
        between(view.applyX(node.x), lasso[0], lasso[2]) &&
        between(view.applyY(node.y), lasso[1], lasso[3]);
      this.events.select(this.visible().filter(inside), "add");
    } else if (pressed && !pressed.moved) {
      const extend = event.shiftKey || event.ctrlKey || event.metaKey;
      this.events.select(pressed.node ? [pressed.node] : [], extend ? "toggle" : "replace");
    }
    this.redraw();
  }

  /** True if the key meant something here. */
  private key({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
    const at = this.pointed ? [this.pointed] : [];
    if (ctrlKey || metaKey) return false;
    if (key in ARROWS) this.step(ARROWS[key]);
    else if (key === "Enter") this.events.select(at, "replace");
    else if (key === " ") this.events.select(at, "toggle");
    else if (key === "Escape") this.events.select([], "replace");
    else if (key === "e") at.forEach(this.events.expand);
    else if (key === "+" || key === "=") this.scale(1.4);
    else if (key === "-") this.scale(1 / 1.4);
    else if (key === "0") this.fit();
    else return false;
    return true;
  }

  private step(direction: number[]) {
    const nodes = this.visible();
    const first =
      nodes.find((node) => this.look.selected.has(node.id)) ??
      nodes.toSorted((a, b) => b.edges.length - a.edges.length)[0];
    const next = this.pointed ? nextToward(this.pointed, direction, nodes) : first;
    if (!next) return;
    this.point(next);
    this.events.announce(next);
    const [x, y] = [this.view.applyX(next.x), this.view.applyY(next.y)];
    if (x < 0 || y < 0 || x > this.canvas.clientWidth || y > this.canvas.clientHeight) {
      this.moveTo(
        this.view.shifted(this.canvas.clientWidth / 2 - x, this.canvas.clientHeight / 2 - y),
      );
    }
  }
}
