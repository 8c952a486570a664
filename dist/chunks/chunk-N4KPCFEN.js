import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var{posix:i}=process.getBuiltinModule("node:path");function o(e,t,n){let r=e.inherited?.[n?`stages.${n.name}.${t}`:t];return r===void 0?{file:e.file,dir:e.dir}:{file:r,dir:i.dirname(r)}}function g({previewOf:e,state:t}){return e!==void 0&&t==="absent"}export{o as a,g as b};
