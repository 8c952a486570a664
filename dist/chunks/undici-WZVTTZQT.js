import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a}from"./chunk-YBW2RMDC.js";import"./chunk-V2JJFU6B.js";export default a();
