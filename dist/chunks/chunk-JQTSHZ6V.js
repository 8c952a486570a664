import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{l as a,p as c}from"./chunk-2S2JQCZJ.js";import{a as s}from"./chunk-V2JJFU6B.js";var p=200,l=500;function d(E){let r;for(let[t,i]=[E,0];;i++)try{return{text:t,events:c(t,{maxDepth:p})}}catch(e){if(!(e instanceof a))throw e;r??=e;let{reason:f,mark:n}=e;if(f!=="deficient indentation"||!n||n.position>=t.length||i===l)throw r;let o=t.lastIndexOf(`
`,n.position-1)+1;t=t.slice(0,o)+" ".repeat(p)+t.slice(o)}}s(d,"parseLenientYaml");export{d as a};
