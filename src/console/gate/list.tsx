import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const SETTLE_MS = 700;

/** When a card leaves, another slides under the pointer. A click that was meant for the first must not answer it. */
export function GateList({ ids, children }: { ids: readonly string[]; children: ComponentChildren }) {
  const list = useRef<HTMLDivElement>(null);
  const before = useRef(ids);
  useLayoutEffect(() => {
    if (before.current.some((id, place) => ids[place] !== id)) {
      list.current?.animate({ opacity: [0.4, 1], pointerEvents: ["none", "none"] }, SETTLE_MS);
    }
    before.current = ids;
  }, [ids.join()]);
  return (
    <div ref={list} class="gates">
      {children}
    </div>
  );
}
