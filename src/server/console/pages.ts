/** Every page is the same empty shell. It holds nothing of any goal, so it needs no session. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { FastifyInstance } from "fastify";
import { Refusal } from "../../core/kernel/refusal.ts";
import { packagePath } from "../../shared/package-root.ts";

const PAGES = ["/", "/sign-in", "/goals", "/goals/*"];
const ASSETS = { "app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml" };

/** The base is relative, so that the console also works under a proxy's prefix. */
function shell(url: string): string {
  const depth = url.replace(/\?.*/, "").split("/").length - 2;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<base href="./${"../".repeat(depth)}">
<title>Loopgate</title>
<link rel="icon" href="console/icon.svg">
<link rel="stylesheet" href="console/app.css">
<script type="module" src="console/app.js"></script>
</head>
<body><noscript>The Loopgate console needs JavaScript.</noscript></body>
</html>
`;
}

function readAsset(name: string) {
  try {
    const plain = readFileSync(packagePath("dist", "console", name));
    return { plain, gzip: gzipSync(plain), etag: `W/"${createHash("sha256").update(plain).digest("base64url")}"` };
  } catch {
    throw new Refusal("unavailable", "The console has not been built. Run npm run build.");
  }
}

export function pageRoutes(app: FastifyInstance): void {
  for (const path of PAGES)
    app.get(path, (request, reply) => reply.type("text/html; charset=utf-8").send(shell(request.url)));

  for (const [name, type] of Object.entries(ASSETS)) {
    let asset: ReturnType<typeof readAsset> | undefined;
    app.get(`/console/${name}`, ({ headers }, reply) => {
      asset ??= readAsset(name);
      reply.headers({ etag: asset.etag, "cache-control": "no-cache", vary: "accept-encoding" });
      if (headers["if-none-match"] === asset.etag) return reply.code(304).send();
      reply.type(`${type}; charset=utf-8`);
      if (!/\bgzip\b(?!;q=0(,|$))/.test(headers["accept-encoding"] ?? "")) return reply.send(asset.plain);
      return reply.header("content-encoding", "gzip").send(asset.gzip);
    });
  }
}
