export const backupOperations = [] as const;
