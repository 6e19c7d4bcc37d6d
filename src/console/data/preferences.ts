import { type Signal, signal } from "./signal.ts";

/** A browser may refuse its storage; the choice then lasts for the page. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function preference<const Value extends string>(
  name: string,
  values: readonly Value[],
  fallback: Value,
  apply: (value: Value) => void,
): Signal<Value> {
  const stored = withStorage((storage) => storage.getItem(`loopgate.${name}`));
  const chosen = signal(values.find((value) => value === stored) ?? fallback);
  apply(chosen.get());
  chosen.listen((value) => {
    apply(value);
    withStorage((storage) => storage.setItem(`loopgate.${name}`, value));
  });
  return chosen;
}

const page = document.documentElement;

export const language = preference(
  "language",
  ["en", "zh"],
  navigator.language.startsWith("zh") ? "zh" : "en",
  (value) => {
    page.lang = value === "zh" ? "zh-CN" : "en";
  },
);

export const theme = preference("theme", ["system", "light", "dark"], "system", (value) => {
  page.dataset.theme = value;
});
