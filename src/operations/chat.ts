export const chatOperations = [] as const;
