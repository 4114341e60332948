// Run in an Express 4 application's folder: writes the routes that its router holds.

const { writeFileSync } = require("node:fs");
const { resolve } = require("node:path");

// A mounted router keeps its prefix only as a regular expression.
function prefixOf({ regexp, keys }) {
  const names = keys.map((key) => key.name);
  const source = regexp.source.replace(/^\^|\\\/\?\(\?=\\\/\|\$\)$/g, "");
  return source.replace(/\(\?:(\\\/)?\(\[\^\\?\/\]\+\?\)\)/g, (_, slash = "") => `${slash}:${names.shift()}`).replaceAll("\\", "");
}

function* routes(router, prefix) {
  for (const layer of router.stack) {
    if (layer.handle.stack) yield* routes(layer.handle, prefix + prefixOf(layer));
    for (const method of Object.keys(layer.route?.methods ?? {}))
      for (const path of [layer.route.path].flat())
        yield `${method === "_all" ? "ANY" : method.toUpperCase()} ${prefix}${path.replace(/^\/?/, "/")}`;
  }
}

const [, , , application, answer] = process.argv;
writeFileSync(answer, JSON.stringify({ routes: [...routes(require(resolve(application))._router, "")] }));
process.exit();
