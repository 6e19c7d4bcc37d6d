import { line } from "../../shared/text.ts";
import { type Block, type Button, type Card, present, type TextBlock } from "../cards/card.ts";
import { type Fidelity, fit, headline } from "../cards/fit.ts";
import { wordsFor } from "../cards/words/index.ts";

/** Lark takes 30 KB a request, in which the card is JSON inside a JSON string, and 200 tagged elements. */
const MOST_BYTES = 28_000;
const MOST_ELEMENTS = 200;

const TEMPLATES = { ask: "orange", info: "blue", good: "green", bad: "red", over: "grey" };
const SIZES = { lead: { text_size: "heading" }, small: { text_size: "notation", text_color: "grey" }, code: {} };

const plainText = (content: string) => ({ tag: "plain_text", content });
const markdown = (content: string) => ({ tag: "markdown", content });
const escape = (text: string) => text.replace(/[!-/:-@[-`{-~]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const escapeUrl = (url: string) => url.replace(/[()\\`*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

function renderText({ label, text, style }: TextBlock, fidelity: Fidelity): object[] {
  if (fidelity !== "full") return [{ tag: "div", text: plainText(present([label, text]).join("\n")) }];
  const body = { tag: "div", text: { ...plainText(text), ...(style && SIZES[style]) } };
  return label ? [markdown(`**${escape(label)}**`), body] : [body];
}

function renderButton(button: Button, card: Card) {
  return {
    tag: "button",
    text: plainText(button.label),
    type: button.style ?? "default",
    behaviors: [{ type: "callback", value: button.intent }],
    confirm: button.confirm
      ? { title: plainText(wordsFor(card.language).card.sure), text: plainText(button.confirm) }
      : undefined,
  };
}

function renderForm(button: Button, name: string, card: Card) {
  const placeholder = plainText(line(button.comment ?? "", 100));
  return {
    tag: "form",
    name,
    elements: [
      { tag: "input", name: `${name}_comment`, required: true, max_length: 1000, placeholder },
      { ...renderButton(button, card), name: `${name}_send`, form_action_type: "submit" },
    ],
  };
}

/** Plain buttons share a row. One that takes a comment needs a form, which must stand at the top level. */
function renderButtons(buttons: Button[], at: number, card: Card, fidelity: Fidelity): object[] {
  const simple = buttons.filter((button) => !button.comment).map((button) => renderButton(button, card));
  const forms = buttons
    .filter((button) => button.comment)
    .map((button, index) => renderForm(button, `form_${at}_${index}`, card));
  if (fidelity !== "full" || simple.length < 2) return [...simple, ...forms];
  const columns = simple.map((button) => ({ tag: "column", width: "auto", elements: [button] }));
  return [{ tag: "column_set", flex_mode: "flow", columns }, ...forms];
}

function renderBlock(block: Block, at: number, card: Card, fidelity: Fidelity): object[] {
  switch (block.kind) {
    case "text":
      return renderText(block, fidelity);
    case "people": {
      const names = block.people.map(({ name, accounts: { lark } }) =>
        lark && /^ou_[\w-]+$/.test(lark) ? `<at id=${lark}></at>` : escape(name),
      );
      return [markdown(`**${escape(block.label)}** ${names.join(" ")}`)];
    }
    case "link":
      return [markdown(`[${escape(block.label)}](${escapeUrl(block.url)})`)];
    case "picture":
      return [{ tag: "img", img_key: block.key, alt: plainText(block.name), title: plainText(block.name) }];
    case "buttons":
      return renderButtons(block.buttons, at, card, fidelity);
    case "divider":
      return [{ tag: "hr" }];
  }
}

function render(card: Card, fidelity: Fidelity): object {
  const summary = fidelity === "full" ? { content: headline(card).replace(/[<>[\]]/g, " ") } : undefined;
  return {
    schema: "2.0",
    config: { update_multi: true, summary },
    header: card.title ? { title: plainText(card.title), template: TEMPLATES[card.tone ?? "info"] } : undefined,
    body: { elements: card.blocks.flatMap((block, at) => renderBlock(block, at, card, fidelity)) },
  };
}

function fits(payload: object): boolean {
  const json = JSON.stringify(payload);
  return Buffer.byteLength(JSON.stringify(json)) <= MOST_BYTES && json.split('{"tag":"').length - 1 <= MOST_ELEMENTS;
}

export const renderCard = (card: Card, fidelity: Fidelity = "full") =>
  fit(card, fidelity, (fitted) => render(fitted, fidelity), fits);
