export const CONSOLE = { "x-loopgate-console": "1" };

export const secretOf = (link: string) => new URL(link).hash.slice(1);

export function trade(url: string, link: string, headers = {}) {
  return fetch(`${url}/console/sign-in`, {
    method: "POST",
    headers: { ...CONSOLE, ...headers },
    body: JSON.stringify({ link: secretOf(link) }),
  });
}

/** A console session without a browser. */
export async function sessionFor(url: string, person) {
  const reply = await trade(url, (await person("console.link")).url);
  const cookie = reply.headers.get("set-cookie").split(";")[0];
  const post = (path: string, body = {}, headers = CONSOLE) =>
    fetch(`${url}/console/${path}`, { method: "POST", headers: { cookie, ...headers }, body: JSON.stringify(body) });

  /** Gathers all that the stream says, until it ends. */
  async function live() {
    const stop = new AbortController();
    const response = await fetch(`${url}/console/live`, { headers: { cookie, ...CONSOLE }, signal: stop.signal });
    const stream = { status: response.status, text: "", ended: false, close: () => stop.abort() };
    void response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (stream.text += text) }))
      .catch(() => {})
      .finally(() => (stream.ended = true));
    return stream;
  }

  return { cookie, post, live };
}
