import { signal } from "@preact/signals";

/** A browser may refuse its storage; the choice then lasts for the page. */
export function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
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
) {
  const stored = withStorage((storage) => storage.getItem(`loopgate.${name}`));
  const chosen = signal<Value>(values.find((value) => value === stored) ?? fallback);
  chosen.subscribe(apply);
  return {
    current: () => chosen.value,
    choose: (value: Value) => {
      chosen.value = value;
      withStorage((storage) => storage.setItem(`loopgate.${name}`, value));
    },
  };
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
