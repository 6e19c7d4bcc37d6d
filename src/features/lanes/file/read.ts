/** From a lane's text to a lane that can run, or to its problems, each with its line. */
import { Refusal } from "../../../core/kernel/refusal.ts";
import { fillFields, type Inputs, misuses, overgrowth, type Use, type Value, type Values, valuesOf } from "./inputs.ts";
import { type Mistake, mistakesIn, type Problem, plainWords } from "./problem.ts";
import { Head, type Input, type Lane, LaneFile, laneOf } from "./schema.ts";
import { inputMistakes, routeMistakes, stageMistakesIn } from "./validate.ts";
import { readYaml, type Source } from "./yaml.ts";

const MAX_PROBLEMS = 20;
const SHOWN_IN_A_REFUSAL = 3;

/** A file with no mistakes. Where an input has no default, `lane` holds a stand-in. */
export interface Checked {
  yaml: string;
  source: Source;
  lane: Lane;
}

/** Stand-ins for an input with no default. The first that suits every field which names the input is taken. */
const STAND_INS: Record<Input["type"], Value[]> = {
  text: ["text", "https://example.com/", "1h", "0 9 * * *", "UTC", "higher", "agent", "P2"],
  number: [1],
  list: [["item"], ["https://example.com/"]],
  run: ["run"],
};

function build(data: unknown, values: Values): { lane?: Lane; mistakes: Mistake[]; uses: Use[] } {
  const { uses } = fillFields(data, {});
  const tooMuch = overgrowth(uses, values);
  if (tooMuch) return { mistakes: [tooMuch], uses };
  const parsed = LaneFile.safeParse(fillFields(data, values).filled, { error: plainWords });
  if (!parsed.success) return { mistakes: mistakesIn(parsed.error), uses };
  const lane = laneOf(parsed.data);
  const local = stageMistakesIn(lane);
  return { lane, mistakes: local.length > 0 ? local : routeMistakes(lane), uses };
}

/** The inputs that a field with this mistake names. */
function blamed({ path }: Mistake, uses: readonly Use[]): string[] {
  const isAt = (use: Use) => use.path.every((step, index) => typeof step === "number" || step === path[index]);
  return uses.filter(isAt).flatMap(({ names }) => names);
}

function buildWithStandIns(data: unknown, inputs: Inputs, defaults: Values) {
  const untried = new Map(
    Object.entries(inputs).flatMap(([name, { type }]) =>
      defaults[name] === null ? [[name, [...STAND_INS[type]]]] : [],
    ),
  );
  for (;;) {
    const built = build(data, {
      ...defaults,
      ...Object.fromEntries([...untried].map(([name, [first = null]]) => [name, first])),
    });
    const unsuited = new Set(built.lane ? [] : built.mistakes.flatMap((mistake) => blamed(mistake, built.uses)));
    const others = [...untried].filter(([name, rest]) => unsuited.has(name) && rest.length > 1);
    if (others.length === 0) return built;
    for (const [, rest] of others) rest.shift();
  }
}

function examine(data: unknown): { lane?: Lane; mistakes: Mistake[] } {
  const { filled, uses } = fillFields(data, {});
  const head = Head.safeParse(filled, { error: plainWords });
  if (!head.success) {
    // A misspelt field also shows as a missing one, and the misspelling is the better clue.
    const unknown = build(data, {}).mistakes.filter(
      ({ path }) => path.length === 1 && !(String(path[0]) in LaneFile.shape),
    );
    return { mistakes: unknown.length > 0 ? unknown : mistakesIn(head.error) };
  }
  const { inputs } = head.data;
  const defaults = valuesOf(inputs, {});
  const badDefaults = defaults.mistakes
    .filter(({ path }) => inputs[String(path[0])]?.default !== undefined)
    .map(({ path, message }) => ({ path: ["inputs", ...path, "default"], message }));
  const mistakes = [...inputMistakes(inputs), ...badDefaults, ...misuses(uses, inputs)];
  return mistakes.length > 0 ? { mistakes } : buildWithStandIns(data, inputs, defaults.values);
}

export function checkLane(yaml: string): Checked | { problems: Problem[] } {
  const source = readYaml(yaml);
  if ("line" in source) return { problems: [source] };
  if (source.data === null)
    return { problems: [{ line: 1, message: 'The file is empty. It needs "id" and "stages".' }] };
  const { lane, mistakes } = examine(source.data);
  if (lane && mistakes.length === 0) return { yaml, source, lane };
  const misspelt = ({ message }: Mistake) => Number(message.startsWith("is not a known field"));
  const first = mistakes.toSorted((a, b) => misspelt(b) - misspelt(a)).slice(0, MAX_PROBLEMS);
  return { problems: first.map(source.locate) };
}

function refusal(messages: readonly string[]): Refusal {
  return new Refusal("invalid_input", messages.slice(0, SHOWN_IN_A_REFUSAL).join(" "));
}

export function requireLane(yaml: string): Checked {
  const checked = checkLane(yaml);
  if ("lane" in checked) return checked;
  throw refusal(checked.problems.map(({ line, message }) => `yaml: line ${line}: ${message}`));
}

/** The lane with these inputs in it, as a run keeps it. */
export function withInputs({ source, lane }: Checked, given: Readonly<Record<string, unknown>>) {
  const { values, mistakes } = valuesOf(lane.inputs, given);
  if (mistakes.length > 0)
    throw refusal(mistakes.map(({ path, message }) => `inputs.${String(path[0]).slice(0, 64)}: ${message}`));
  const built = build(source.data, values);
  if (built.lane && built.mistakes.length === 0) return { lane: built.lane, inputs: values };
  const messages = built.mistakes.map((mistake) => {
    const [name] = blamed(mistake, built.uses);
    const { line, message } = source.locate(mistake);
    return name ? `inputs.${name}: ${mistake.message}` : `inputs: with these values, line ${line}: ${message}`;
  });
  throw refusal([...new Set(messages)]);
}
