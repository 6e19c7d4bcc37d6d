import { useLayoutEffect, useState } from "preact/hooks";

export interface Signal<Value> {
  get(): Value;
  set(value: Value): void;
  /** Returns the way to stop listening. */
  listen(listener: (value: Value) => void): () => void;
}

export function signal<Value>(value: Value): Signal<Value> {
  const listeners = new Set<(value: Value) => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener(next);
    },
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useSignal<Value>(source: Signal<Value>): Value {
  const [value, setValue] = useState(source.get());
  useLayoutEffect(() => {
    setValue(source.get());
    return source.listen(setValue);
  }, [source]);
  return value;
}
