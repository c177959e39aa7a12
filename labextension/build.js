// Bundles the views into lib/, and has JupyterLab's builder wrap that in built/, which is committed.
// With --check, it only tells whether built/ was made from these sources.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// The builder's output differs from one folder to another, so the sources are compared instead.
const STAMP = "built/sources.sha256";
const within = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`);
const hash = createHash("sha256");
const sources = ["src", "schema", "../widgets/src"].flatMap(within).sort();
for (const path of ["build.js", "package.json", "../widgets/package-lock.json", ...sources])
  if (statSync(path).isFile()) hash.update(readFileSync(path));
const digest = `${hash.digest("hex")}\n`;

if (process.argv.includes("--check")) {
  if (readFileSync(STAMP, "utf8") === digest) process.exit();
  console.error("labextension/built is out of date. Run make labextension, and commit the result.");
  process.exit(1);
}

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
copyFileSync("../memkernel/widgets/static/LICENSES.txt", "built/LICENSES.txt");
writeFileSync(STAMP, digest);
