import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
process.env.STATE_job&&await(await import("./chunks/main-F2XJVEC6.js")).runPost(process.env.STATE_job);
