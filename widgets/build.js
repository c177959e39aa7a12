// Builds one script and one stylesheet for each file in src/bundles. The results are committed.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../memkernel/widgets/static";
rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/bundles/*.ts"],
  outdir,
  bundle: true,
  format: "esm",
  minify: true,
  target: ["chrome111", "firefox121", "safari16.4"],
  metafile: true,
});

const paths = Object.keys(metafile.inputs);
const bundled = new Set(paths.flatMap((path) => path.match(/node_modules\/([^/]+)/)?.[1] ?? []));
const licence = (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`;
writeFileSync(`${outdir}/LICENSES.txt`, [...bundled].sort().map(licence).join("\n\n"));
