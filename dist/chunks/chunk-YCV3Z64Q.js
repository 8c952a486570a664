import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as e}from"./chunk-V2JJFU6B.js";function r(t){return{ok:!0,value:t}}e(r,"succeeded");function o(...t){return{ok:!1,diagnostics:t}}e(o,"failed");export{r as a,o as b};
