import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as n}from"./chunk-V2JJFU6B.js";function r(e){try{return e()}catch{return}}n(r,"unlessThrown");export{r as a};
