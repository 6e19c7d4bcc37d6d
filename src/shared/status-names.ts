/** What a todo's statuses are called on cards, in the Kanban and in the console. */
export const STATUS_NAMES = {
  en: {
    todo: "Todo",
    claimed: "Claimed",
    running: "Running",
    user_gate: "User Gate",
    blocked: "Blocked",
    review: "Review",
    done: "Done",
    cancelled: "Cancelled",
  },
  zh: {
    todo: "待办",
    claimed: "已领取",
    running: "进行中",
    user_gate: "待决定",
    blocked: "受阻",
    review: "评审中",
    done: "已完成",
    cancelled: "已取消",
  },
};
