import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
process.env.STATE_job&&await(await import("./chunks/main-2Q5FIPX3.js")).runPost(process.env.STATE_job);
