import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

/** A reverse proxy on loopback that serves `target` under `prefix`, and nothing outside it. */
export async function proxyUnder(prefix: string, target: string) {
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith(`${prefix}/`)) return void outgoing.writeHead(404).end();
    const forwarded = request(target + url.slice(prefix.length), { method, headers, agent: false }, (reply) =>
      pipeline(reply, outgoing.writeHead(reply.statusCode, reply.headers), () => {}),
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${prefix}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
