// The CLI runs in this same process, so that it gets npm's signals.
import "./ready.js";

await import(new URL("../dist/loopgate.js", import.meta.url).href);
