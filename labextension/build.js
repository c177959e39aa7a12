// Bundles the views into lib/, then has JupyterLab's builder wrap that in built/, which is committed.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("lib", { recursive: true, force: true });
await build({
  entryPoints: ["src/index.ts"],
  outdir: "lib",
  bundle: true,
  format: "esm",
  external: ["@jupyterlab/*", "@lumino/*"],
  target: ["chrome111", "firefox121", "safari16.4"],
  minifyWhitespace: true,
});
execFileSync("jupyter-builder", ["build", "."], { stdio: ["ignore", "ignore", "inherit"] });
writeFileSync("built/LICENSES.txt", readFileSync("../memkernel/widgets/static/LICENSES.txt"));
