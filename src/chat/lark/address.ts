/** A chat's id from the id itself, or from a link that opens the chat. */
export function larkChat(typed: string): string | undefined {
  return /(?:^|openChatId=)(oc_[\w-]{1,100})(?:$|&)/.exec(typed)?.[1];
}
