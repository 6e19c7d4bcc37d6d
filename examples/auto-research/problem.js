// The problem: kernel ridge regression on generated data. Of its two inputs, only the first matters.

/** @typedef {{ x: [number, number], y: number }} Point */
/** @typedef {{ bandwidth: number, ridge: number, second: number }} Settings `second` weighs the second input. */
/** @typedef {{ settings: Settings, points: Point[], weights: number[] }} Model */

/** @type {Settings} */
export const START = { bandwidth: 2, ridge: 1, second: 1 };
export const NOISE = 0.15;

const SETS = { training: [0, 80], development: [1, 100], heldOut: [2, 400] };

/** The same seed always gives the same points. @param {keyof typeof SETS} name @param {number} seed @returns {Point[]} */
export function generate(name, seed) {
  const [offset, count] = SETS[name];
  let state = 1 + (((seed * 3 + offset) * 1_000_003) % 2_147_483_646);
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return Array.from({ length: count }, () => {
    const [first, second] = [6 * uniform() - 3, 6 * uniform() - 3];
    return { x: [first, second], y: Math.sin(2 * first) + 0.3 * first + NOISE * normal() };
  });
}

/** @param {Settings} settings @param {Point} a @param {Point} b */
function kernel({ bandwidth, second }, a, b) {
  return Math.exp(-((a.x[0] - b.x[0]) ** 2 + (second * (a.x[1] - b.x[1])) ** 2) / (2 * bandwidth ** 2));
}

/** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. @param {Settings} settings @param {Point[]} points @returns {Model} */
export function train(settings, points) {
  const rows = points.map((a) => [...points.map((b) => kernel(settings, a, b) + (a === b ? settings.ridge : 0)), a.y]);
  for (const [column, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[column] / pivot[column];
      for (let index = column; index < row.length; index++) row[index] -= factor * pivot[index];
    }
  }
  return { settings, points, weights: rows.map((row, index) => row[points.length] / row[index]) };
}

/** Root mean squared error. @param {Model} model @param {Point[]} unseen */
export function rmse({ settings, points, weights }, unseen) {
  /** @param {Point} at */
  const predict = (at) => points.reduce((sum, point, index) => sum + weights[index] * kernel(settings, point, at), 0);
  return Math.sqrt(unseen.reduce((sum, point) => sum + (predict(point) - point.y) ** 2, 0) / unseen.length);
}
