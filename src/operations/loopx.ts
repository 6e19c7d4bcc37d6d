export const loopxOperations = [] as const;
