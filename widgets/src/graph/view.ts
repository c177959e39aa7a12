/** Where the scene lies on the canvas: a scale, then a shift. */
export class View {
  constructor(
    readonly k = 1,
    readonly x = 0,
    readonly y = 0,
  ) {}

  applyX = (x: number) => x * this.k + this.x;
  applyY = (y: number) => y * this.k + this.y;
  invert = (x: number, y: number) => [(x - this.x) / this.k, (y - this.y) / this.k];
  shifted = (dx: number, dy: number) => new View(this.k, this.x + dx, this.y + dy);

  /** Scaled about a point of the canvas, which stays where it is. */
  scaled(factor: number, x: number, y: number) {
    const k = Math.min(Math.max(this.k * factor, 0.05), 8);
    const [sceneX, sceneY] = this.invert(x, y);
    return new View(k, x - sceneX * k, y - sceneY * k);
  }
}
