import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as i}from"./chunk-V2JJFU6B.js";import{posix as s}from"node:path";function g(e,r,n){let t=e.inherited?.[n?`stages.${n.name}.${r}`:r];return t===void 0?{file:e.file,dir:e.dir}:{file:t,dir:s.dirname(t)}}i(g,"holderOf");export{g as a};
