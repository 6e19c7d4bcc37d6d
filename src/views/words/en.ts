export const en = {
  card: {
    cut: "Some text was cut to fit this card.",
    readWhole: "Read all of it",
    sure: "Are you sure?",
    cancel: "Cancel",
    send: "Send",
    noButtons: "This card's buttons could not be shown. Use the Loopgate console.",
  },
};
