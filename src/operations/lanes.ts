export const lanesOperations = [] as const;
