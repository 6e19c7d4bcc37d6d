import { scenarios } from "./scenarios.ts";

scenarios("http");
