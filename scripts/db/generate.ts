import { generateClient } from "./client.ts";

generateClient();
