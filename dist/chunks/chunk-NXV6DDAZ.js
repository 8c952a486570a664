import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{d as s,h as a}from"./chunk-2RZ7ZY3O.js";var c=200,f=500;function x(p){let r;for(let[t,i]=[p,0];;i++)try{return{text:t,events:a(t,{maxDepth:c})}}catch(e){if(!(e instanceof s))throw e;r??=e;let{reason:E,mark:n}=e;if(E!=="deficient indentation"||!n||n.position>=t.length||i===f)throw r;let o=t.lastIndexOf(`
`,n.position-1)+1;t=t.slice(0,o)+" ".repeat(c)+t.slice(o)}}export{x as a};
