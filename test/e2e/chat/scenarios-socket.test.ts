import { scenarios } from "./scenarios.ts";

scenarios("socket");
