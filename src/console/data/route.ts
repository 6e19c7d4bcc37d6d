import { signal } from "./signal.ts";

/** Fixed once, as the page's relative base would otherwise move with each navigation. */
const root = new URL(document.baseURI);
document.querySelector("base")?.setAttribute("href", root.href);

const segments = () => location.pathname.slice(root.pathname.length).split("/").filter(Boolean);

export const route = signal(segments());
window.addEventListener("popstate", () => route.set(segments()));

export function navigate(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", new URL(path, root));
  route.set(segments());
}

export const goalPath = (goal: string, ...rest: string[]): string => ["goals", goal, ...rest].join("/");
export const todoPath = (goal: string, todo: string): string => goalPath(goal, "todos", todo);
export const gatePath = (goal: string, gate: string): string => goalPath(goal, "gates", gate);

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!link || modified || link.target || link.download || !link.href.startsWith(root.href)) return;
  event.preventDefault();
  navigate(link.href);
});

export const serviceUrl = root.href.replace(/\/$/, "");
