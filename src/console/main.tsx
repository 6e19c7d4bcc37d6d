import { render } from "preact";
import { signedOut } from "./data/api.ts";
import { language } from "./data/preferences.ts";
import { route } from "./data/route.ts";
import { useSignal } from "./data/signal.ts";
import { Shell } from "./pages/shell.tsx";
import { SignIn } from "./pages/sign-in.tsx";

function App() {
  useSignal(language);
  const path = useSignal(route);
  return useSignal(signedOut) || path[0] === "sign-in" ? <SignIn /> : <Shell path={path} />;
}

render(<App />, document.body.appendChild(document.createElement("div")));
