import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var{STATE_job:t,STATE_gate:o}=process.env;(t||o)&&await(await import("./chunks/main-KFWXDVWL.js")).runPost({job:t,gate:o});
