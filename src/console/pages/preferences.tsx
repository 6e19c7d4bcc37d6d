import { language, theme } from "../data/preferences.ts";
import { useSignal } from "../data/signal.ts";
import { Segments } from "../ui/lists.tsx";
import { t } from "../words/index.ts";

export function LanguageChoice() {
  return (
    <Segments
      label={t("Language")}
      value={useSignal(language)}
      onChange={language.set}
      options={[
        ["en", "English"],
        ["zh", "中文"],
      ]}
    />
  );
}

export function ThemeChoice() {
  return (
    <Segments
      label={t("Theme")}
      value={useSignal(theme)}
      onChange={theme.set}
      options={[
        ["system", t("Auto")],
        ["light", t("Light")],
        ["dark", t("Dark")],
      ]}
    />
  );
}
