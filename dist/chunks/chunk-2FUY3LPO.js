import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
function e(n,r=5){let t=n.length-r;return n.slice(0,r).join(", ")+(t>0?` and ${t} more`:"")}export{e as a};
