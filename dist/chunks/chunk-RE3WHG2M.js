import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
async function m(l,s,i){let{clock:o,signal:n,forMs:a=1/0,firstMs:c=100,longestMs:f=5e3}=l,r=o.now()+a;for(let t=c;;t=Math.min(t*1.5,f)){let e=await s();if(i(e)||n?.aborted||o.now()>=r||(await o.sleep(Math.min(t,r-o.now()),n),n?.aborted))return e}}export{m as a};
