import { timeTicks } from "../../shared/trajectory/axis.ts";
import type { OutputOf } from "../data/api.ts";
import { useWidth } from "../ui/width.ts";
import { AMOUNT } from "../words/format.ts";
import { locale, t } from "../words/index.ts";
import { RESOURCE } from "./meters.tsx";

const [HEIGHT, TOP, BOTTOM, LEFT] = [170, 20, 146, 52];

interface Props extends OutputOf<"quota.history"> {
  resource: keyof typeof RESOURCE;
  limit: number | null;
}

/** A round top for the axis, whose half is round too. */
function ceiling(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

export function QuotaChart({ points, resource, limit }: Props) {
  const [element, width] = useWidth();
  const times = points.map(({ at }) => Date.parse(at));
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const peak = Math.max(...points.map((point) => point[resource]));
  const top = ceiling(Math.max(peak, limit ?? 0, resource === "usd" ? 1 : 2));
  const x = (time: number) => LEFT + ((time - from) / (to - from)) * (width - LEFT - 16);
  const y = (value: number) => BOTTOM - (value / top) * (BOTTOM - TOP);
  const line = points.map((point) => `${x(Date.parse(point.at))},${y(point[resource])}`).join(" ");
  const show = AMOUNT[resource];
  const summary = t("Now {now}, at most {peak}", { now: show(points.at(-1)?.[resource] ?? 0), peak: show(peak) });
  return (
    <div class="card padded">
      <div class="section-head">
        <h3>{t(RESOURCE[resource])}</h3>
        <small>{summary}</small>
      </div>
      <div ref={element} class="chart">
        {width > 0 && (
          <svg width={width} height={HEIGHT} role="img" aria-label={`${t(RESOURCE[resource])}: ${summary}`}>
            {[0, top / 2, top].map((value) => (
              <g key={value}>
                <line class="grid" x1={LEFT} x2={x(to)} y1={y(value)} y2={y(value)} />
                <text x={LEFT - 8} y={y(value) + 4} text-anchor="end">
                  {show(value)}
                </text>
              </g>
            ))}
            {timeTicks(from, to, width / 90, locale(), -new Date().getTimezoneOffset()).map(({ time, label }) => (
              <text key={time} x={x(time)} y={HEIGHT - 6} text-anchor="middle">
                {label}
              </text>
            ))}
            <polygon class="area" points={`${LEFT},${BOTTOM} ${line} ${x(to)},${BOTTOM}`} />
            <polyline class="curve" points={line} />
            {limit !== null && (
              <g class="limit">
                <line x1={LEFT} x2={x(to)} y1={y(limit)} y2={y(limit)} />
                <text x={LEFT + 2} y={y(limit) - 6}>
                  {t("Limit now: {amount}", { amount: show(limit) })}
                </text>
              </g>
            )}
          </svg>
        )}
      </div>
    </div>
  );
}
