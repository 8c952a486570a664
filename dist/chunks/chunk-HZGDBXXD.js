import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
function d(o,e,n){e.catch(()=>{});let r=n.now(),t=!1;return u=>{if(!(u!==o||t))return t=!0,n.now()-r<2e3?e:void 0}}export{d as a};
