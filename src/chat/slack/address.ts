/** A channel's id from the id itself, a link to the channel, or its mention. A name is not enough. */
export function slackChannel(typed: string): string | undefined {
  const id = /(?:\/archives\/|\/client\/\w+\/|^<#)(\w+)/.exec(typed)?.[1] ?? typed;
  const spelled = /^[cgd]\d[a-z0-9]*$/i.test(id) ? id.toUpperCase() : id;
  return /^[CGD][A-Z0-9][\w-]{0,62}$/.test(spelled) ? spelled : undefined;
}
