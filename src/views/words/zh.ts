import type { en } from "./en.ts";

export const zh: typeof en = {
  card: {
    cut: "部分内容过长，已截断。",
    readWhole: "查看全文",
    sure: "确定吗？",
    cancel: "取消",
    send: "发送",
    noButtons: "无法显示此卡片的按钮，请使用 Loopgate 控制台。",
  },
};
