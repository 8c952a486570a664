import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{A as a}from"./chunk-RFBNVEKQ.js";import{d as s}from"./chunk-QTFLI5Q3.js";var i=s(a(),1);function g(e,r,n){let t=e.inherited?.[n?`stages.${n.name}.${r}`:r];return t===void 0?{file:e.file,dir:e.dir}:{file:t,dir:i.posix.dirname(t)}}export{g as a};
