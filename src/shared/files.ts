/** What the service, the runner and the console agree on about attachments. */

/** The kernel, which imports nothing, has a copy that a test keeps equal. */
export const MAX_FILE_BYTES = 25 * 1024 ** 2;

/** The files that a runner makes. */
export const RUNNER_FILES = {
  diff: "changes.diff",
  log: "check.log",
  transcript: "transcript.md",
  /** The agent's final message, where it is too long for a handoff. */
  message: "message.md",
} as const;

/** Git checks a bundle's commits against their hashes, so its name is all that need be trusted. */
export const bundleName = (commit: string) => `${commit}.bundle`;

/** The types that are safe to show in a page. SVG is not one, as it can hold a script. */
export const isPicture = (mediaType: string) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType);
