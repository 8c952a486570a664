import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
process.env.STATE_job&&await(await import("./chunks/main-R7POR7BC.js")).main(process.env.STATE_job);
