export const kanbanOperations = [] as const;
