/** Keeps a session in a mode where the agent asks before it acts. The protocol says nothing of what a mode means. */
import type { ClientContext, NewSessionResponse, SessionConfigOption, SessionUpdate } from "@agentclientprotocol/sdk";

/** As the well-known agents name it. In Codex's adapter it is the only one in which a person is asked. */
const ASKING_MODES = ["default", "read-only"];
const SKIPS_ASKING = /yolo|bypass|full.?access|auto|accept|dont.?ask|danger/i;

/** Sets the mode, and gives a listener for updates that sets it again if the agent leaves it. */
export async function holdAskingMode(agent: ClientContext, { sessionId, modes, configOptions }: NewSessionResponse) {
  const option = modeOption(configOptions ?? []);
  const current = modes?.currentModeId ?? option?.currentValue;
  const available =
    modes?.availableModes.map(({ id }) => id) ??
    option?.options.flatMap((one) => ("group" in one ? one.options : [one])).map(({ value }) => value) ??
    [];
  if (current === undefined) return async () => {};

  const wanted =
    ASKING_MODES.find((id) => available.includes(id)) ??
    [current, ...available.filter((id) => id !== "plan")].find((id) => !SKIPS_ASKING.test(id));
  if (wanted === undefined)
    throw new Error(`It cannot be guarded, because none of its modes asks for permission: ${available.join(", ")}.`);
  const set = async (mode: string | undefined): Promise<void> => {
    if (mode === undefined || mode === wanted) return;
    if (modes || !option) await agent.request("session/set_mode", { sessionId, modeId: wanted });
    else await agent.request("session/set_config_option", { sessionId, configId: option.id, value: wanted });
  };
  await set(current);
  return async (update: SessionUpdate) => {
    if (update.sessionUpdate === "current_mode_update") await set(update.currentModeId);
    if (update.sessionUpdate === "config_option_update") await set(modeOption(update.configOptions)?.currentValue);
  };
}

function modeOption(options: SessionConfigOption[]) {
  return options.filter((option) => option.type === "select").find(({ category }) => category === "mode");
}
