// Writes the browser entry as one minified module, and its worklet, into the folder that is named.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const [outdir] = process.argv.slice(2);
if (!outdir) throw new Error("name the folder to write to: npm run bundle -- FOLDER");

/** The library's notices are plain comments, which the minifier would drop. */
function notice(file) {
  const source = readFileSync(`node_modules/@bufbuild/protobuf/dist/esm/${file}`, "utf8");
  return source.match(/^(\/\/.*\n)+/)[0];
}

const ours = "// Voxroute's browser client, under Apache-2.0. Generated from clients/typescript.\n";
const theirs = `//\n// It includes @bufbuild/protobuf:\n//\n${notice("create.js")}//\n${notice("wire/varint.js")}`;

for (const [entry, name, banner] of [
  ["index", "voxroute", ours + theirs],
  ["voxroute-worklet", "voxroute-worklet", ours],
]) {
  await build({
    entryPoints: { [name]: `src/browser/${entry}.ts` },
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    target: "es2022",
    banner: { js: banner },
  });
}
