/** Something that the operator must put right before Loopgate can start. Its message is one line, shown with no stack. */
export class StartupError extends Error {
  override name = "StartupError";
}
