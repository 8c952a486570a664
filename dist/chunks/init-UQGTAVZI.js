import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as J,f as V}from"./chunk-BBOVCO55.js";import{D as U,I as M,K as j,N as A,Q as q,Tb as B,f as k,ib as O,jb as z,l as R,m as P,n as W,nb as D,o as L,p as I,r as S,rb as K,s as F,t as C,u as N,v as E,w as v}from"./chunk-PKRF2UFT.js";import"./chunk-72LL6DCX.js";import"./chunk-64OG23F7.js";import"./chunk-ZVT5PWRE.js";import{a as g}from"./chunk-EEYMLLZ3.js";import"./chunk-YCV3Z64Q.js";import{a as c}from"./chunk-V2JJFU6B.js";import{existsSync as xe,lstatSync as Se,mkdirSync as Ee,mkdtempSync as Oe,readdirSync as _e,rmSync as Te,writeFileSync as Re}from"node:fs";import{tmpdir as Pe}from"node:os";import{basename as We,dirname as Le,join as w}from"node:path";var G=`name: Slipway
on:
  pull_request:
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
    inputs:
      resume: { description: Leave this empty. The workflow sets it when it starts itself again. }
permissions: {}
jobs:
  # Takes in commands and decides what is to be done. It runs none of the repository's code.
  route:
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    outputs:
      phase: \${{ steps.slipway.outputs.phase }}
      matrix: \${{ steps.slipway.outputs.matrix }}
      matrix-2: \${{ steps.slipway.outputs.matrix-2 }}
      matrix-3: \${{ steps.slipway.outputs.matrix-3 }}
      route-digest: \${{ steps.slipway.outputs.route-digest }}
    steps:
      - id: slipway
        uses: OWNER/slipway@v1
        with:
          mode: route
          resume: \${{ github.event.inputs.resume }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: \${{ !cancelled() && steps.slipway.outputs.phase }}
        with:
          name: slipway-route
          path: \${{ runner.temp }}/slipway-results/slipway-route
          overwrite: true

  # Runs code that nobody has approved yet, so its token only reads.
  plan:
    name: plan \${{ matrix.cluster }}
    needs: route
    if: \${{ !cancelled() && needs.route.outputs.phase == 'plan' }}
    strategy:
      fail-fast: false
      matrix:
        include: \${{ fromJSON(needs.route.outputs.matrix || '[]') }}
    runs-on: ubuntu-latest
    environment: \${{ matrix.environment }}
    permissions: { contents: read, id-token: write }
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: slipway-route
          path: \${{ runner.temp }}/slipway-results/slipway-route
      # Log in to your cloud here, with a role that only reads.
      - uses: OWNER/slipway@v1
        with:
          mode: run
          clusters: \${{ matrix.cluster }}
          route-digest: \${{ needs.route.outputs.route-digest }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: \${{ matrix.artifact }}
          path: \${{ runner.temp }}/slipway-results/\${{ matrix.artifact }}
          overwrite: true

  # One job for each wave of \`after\`. A cluster whose predecessor failed is not applied.
  wave-1:
    name: apply \${{ matrix.cluster }}
    needs: route
    if: \${{ !cancelled() && needs.route.outputs.phase == 'apply' }}
    strategy:
      fail-fast: false
      matrix:
        include: \${{ fromJSON(needs.route.outputs.matrix || '[]') }}
    runs-on: ubuntu-latest
    environment: \${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: &apply
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: slipway-route
          path: \${{ runner.temp }}/slipway-results/slipway-route
      # Log in to your cloud here. The later waves use these steps too.
      - uses: OWNER/slipway@v1
        with:
          mode: run
          clusters: \${{ matrix.cluster }}
          route-digest: \${{ needs.route.outputs.route-digest }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: \${{ matrix.artifact }}
          path: \${{ runner.temp }}/slipway-results/\${{ matrix.artifact }}
          overwrite: true

  wave-2:
    name: apply \${{ matrix.cluster }}
    needs: [route, wave-1]
    if: \${{ !cancelled() && needs.route.outputs.phase == 'apply' && needs.route.outputs.matrix-2 != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: \${{ fromJSON(needs.route.outputs.matrix-2 || '[]') }}
    runs-on: ubuntu-latest
    environment: \${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: *apply

  wave-3:
    name: apply \${{ matrix.cluster }}
    needs: [route, wave-2]
    if: \${{ !cancelled() && needs.route.outputs.phase == 'apply' && needs.route.outputs.matrix-3 != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: \${{ fromJSON(needs.route.outputs.matrix-3 || '[]') }}
    runs-on: ubuntu-latest
    environment: \${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: *apply

  # Records the results and writes the one comment, also when jobs died.
  report:
    needs: [route, plan, wave-1, wave-2, wave-3]
    if: \${{ always() && needs.route.outputs.phase }}
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: write }
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: slipway-*
          path: \${{ runner.temp }}/slipway-results
      - id: slipway
        uses: OWNER/slipway@v1
        if: always()
        with:
          mode: report
          route-digest: \${{ needs.route.outputs.route-digest }}
      - name: Start another run for what is left
        if: \${{ !cancelled() && steps.slipway.outputs.resume }}
        env:
          GH_TOKEN: \${{ github.token }}
          RESUME: \${{ steps.slipway.outputs.resume }}
        run: |
          file="\${GITHUB_WORKFLOW_REF%%@*}"
          gh workflow run "\${file##*/}" --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --raw-field "resume=$RESUME"
`;var H=`name: Slipway
on:
  pull_request:
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
permissions: {}
jobs:
  slipway:
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    steps:
      # Log in to your cloud here. For OIDC, add \`id-token: write\` to the permissions.
      - uses: OWNER/slipway@v1
`;import{posix as ee}from"node:path";import{posix as h}from"node:path";var ae=/(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules|vendor)\//,$=/(?:^|\/)_?(?:examples?|tests?\/fixtures|fixtures|testdata|templates?)(?:\/|$)/,ie=/(?:^|\/)_?modules?(?:\/|$)/,le=/^[^#/\n]*\b(?:backend\s+"?\w+"?|cloud)\s*\{(\s*\})?|^\s*"(?:backend|cloud)"\s*:\s*[[{]/m,ce=/\.(?:tfvars(?:\.json)?|tfbackend)$|backend[^/]*(?:\/[^/]+)?\.(?:hcl|conf|config)$/,ue=/(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;async function Y(e){let t=await N(e),n=[...e.files.keys()].filter(r=>!ae.test(r)&&!W(r)).sort();return{roots:await pe(t,n),units:await me(t,n)}}c(Y,"findStages");async function pe(e,t){let n=new Map,r=new Set;for(let{path:p,bytes:s}of await X(e,t.filter(L))){let a=h.dirname(p);if(k(n,a,()=>[]).push(E(s).replace(/^\s*\/\*[^]*?\*\//gm,"")),!($.test(a)||/(?:^|\/)tests?(?:\/|$)/.test(a)))for(let l of A(p,s).modules)r.add(e.resolve(`${a}/${l}`).path)}let o=new Map;for(let[p,s]of n){let a=s.join(`
`),l=le.exec(a);if($.test(p)||!l&&(r.has(p)||ie.test(p)))continue;let i=l?l[1]?"partial":"whole":"none",d=/\b(?:(?:terraform|tofu)\.workspace|workspace_key_prefix)\b/.test(a);o.set(p,{dir:p,backend:i,usesWorkspaces:d,settings:[]})}let[u,m]=o.values();for(let p of t.filter(s=>ce.test(s)&&!ue.test(s)&&!$.test(s))){let s=S(h.dirname(p)).find(a=>n.has(a));s===h.dirname(p)&&U(p)||(s===void 0?m?void 0:u:o.get(s))?.settings.push(p)}return[...o.values()]}c(pe,"rootsIn");async function me(e,t){let n=t.filter(s=>!$.test(s)),r=n.filter(s=>M.includes(h.basename(s))),o=new Set;for(let{path:s,bytes:a}of await X(e,r)){let l=h.dirname(s);/^kind:\s*["']?Component/m.test(E(a))&&o.add(l);let i=j(s,a).map(d=>I(l,d.path));for(let d of i)d!==l&&o.add(d)}let u=new Set(n.filter(s=>h.basename(s)==="Chart.yaml").map(s=>h.dirname(s))),m=c(s=>S(s).slice(1).some(a=>u.has(a)),"isPart");return[...[...new Set(r.map(s=>h.dirname(s)))].map(s=>({kind:"kustomization",dir:s})),...[...u].filter(s=>!m(s)).map(s=>({kind:"chart",dir:s}))].filter(({dir:s})=>!o.has(s))}c(me,"unitsIn");async function X(e,t){let n=t.map(r=>({path:r,real:e.resolve(r)})).filter(({real:r})=>r.kind==="file");return Promise.all(n.map(async({path:r,real:o})=>({path:r,bytes:await e.tree.read(o.path)})))}c(X,"contentsOf");import{posix as Z}from"node:path";var fe=/^(?:terraform|tofu|tf|auto|tfvars|vars?|variables|values|inputs|json|hcl|conf|configs?|backends?|tfbackend|envs?|environments?|clusters?|workspaces?|s3|gcs|azurerm|common|shared|globals?|defaults?|base|secrets?|)$/i;function de(e,t){return Z.relative(e,t).split("/").flatMap(u=>u.split(".")).map(u=>u.replace(/^backend[-_]|[-_]backend$/i,"").replace(/^backend[-_]configs?$|^configs?$/,"")).filter(u=>!fe.test(u)).join("-")}c(de,"labelOf");function we(e,t){return/backend/i.test(Z.relative(e,t))}c(we,"isBackendFile");function Q(e,{local:t,selected:n}){let r=new Map,o=c(f=>k(r,f,()=>({label:f,varFiles:[],backendFiles:[]})),"group");for(let f of e.settings)o(de(e.dir,f))[we(e.dir,f)?"backendFiles":"varFiles"].push(f);let u=o("");r.delete("");let m=new Set([...t,...n?[n]:[]]);m.delete("default");let[p,s]=r.values();if(p&&!s&&t.length<=1&&!m.has(p.label??"")&&m.size===1)p.workspace=[...m][0];else for(let f of m)o(f).workspace=f;let a=[...r.values()].filter(f=>!f.workspace&&f.backendFiles.length===0),l=a.length>0&&(r.size>1||e.usesWorkspaces);if(l)for(let f of a)f.workspace=f.label;let i=[...r.values()].map(f=>({...f,varFiles:[...u.varFiles,...f.varFiles],backendFiles:[...u.backendFiles,...f.backendFiles]}));return{variants:[...i.length===0||t.includes("default")&&i.every(({workspace:f})=>f)?[{...u,label:void 0}]:[],...i],guessed:l}}c(Q,"variantsOf");async function te(e,t){let{clusters:n,findings:r}=await v(e);if(r.length>0)throw new g(r);let o=await Y(e),u=new Set(n.flatMap(he)),m=o.units.filter(({dir:l})=>!u.has(l)),p={specs:[],notes:[]},s=[];for(let l of o.roots.filter(({dir:i})=>!u.has(i))){let[i,d]=await Promise.all([t.engine(l.dir),t.workspaces(l.dir)]),{variants:f,guessed:x}=Q(l,d);p.notes.push(...$e(l,f,{guessed:x,engine:i}));for(let b of f)s.push({dir:l.dir,label:b.label,body:c(()=>ye(l,b,i),"body")})}o.roots.length>0?p.notes.push(...m.map(ve)):(s.push(...m.map(l=>({dir:l.dir,body:c(i=>be(l,i),"body")}))),m.length>0&&p.notes.push(ke));let a=ge(s,t.name,n);return s.forEach(({dir:l,body:i},d)=>{let f=a[d]??"",x=o.roots.length>0?l:".",b=[`name: ${y(f)}`,...i(f),""].join(`
`);p.specs.push({path:C(x,`${f}.slipway.yaml`),text:b})}),p}c(te,"proposeSpecs");function he({stages:e}){return e.flatMap(({engine:t})=>t.kind==="terraform"?t.dir:t.kind==="helm"?"dir"in t.chart?t.chart.dir:[]:t.kind==="manifests"&&"path"in t.source?t.source.path:[])}c(he,"foldersOf");function ge(e,t,n){let r=e.map(({dir:s,label:a})=>{let l=s.split("/").filter(i=>!/^(?:\.|terraform|tofu|tf)$/.test(i));return[t,...l,...a?[a]:[]]}),o=c((s,a)=>_(s.slice(-a).join("-")),"ending"),u=new Map;for(let s of r)for(let a of new Set(s.map((l,i)=>o(s,i+1))))u.set(a,(u.get(a)??0)+1);let m=new Set(n.flatMap(({name:s,renamedFrom:a=s})=>[s.toLowerCase(),a.toLowerCase()])),p=c(s=>!m.has(s)&&P.shape.name.safeParse(s).success,"isFree");return r.map(s=>{let a=s.map((i,d)=>o(s,d+1)),l=a.find(i=>u.get(i)===1&&p(i))??a.at(-1)??"";for(let i=2;!p(l);i++)l=_(`${a[0]||"cluster"}-${i}`);return m.add(l),l})}c(ge,"namesFor");function _(e){return e.toLowerCase().replace(/[^a-z\d_]+/g,"-").slice(-R.nameLength).replace(/^[-_]+|-+$/g,"")}c(_,"tidy");function y(e){return/^[\w./][\w./-]*$/.test(e)&&!/^null$/i.test(e)?e:JSON.stringify(e)}c(y,"scalar");function ye({dir:e},{workspace:t,varFiles:n,backendFiles:r},o={}){let u=c(s=>s.length>0&&`[${s.map(a=>y(ee.relative(e,a))).join(", ")}]`,"list"),m={dir:".",...o,workspace:t&&y(t),varFiles:u(n),backendConfig:u(r)};return["stages:","  - name: infra","    terraform:",...Object.entries(m).flatMap(([s,a])=>a?`      ${s}: ${a}`:[])]}c(ye,"terraformStage");function be({kind:e,dir:t},n){let r=_(ee.basename(t)).replaceAll("_","-").slice(0,53)||n,o=e==="chart"?`helm: { chart: ${y(`./${t}`)}, release: ${y(r)}, namespace: default }`:`manifests: { path: ${y(t)} }`;return[`kubeconfig: { env: ${`KUBECONFIG_${n.toUpperCase().replaceAll("-","_")}`} }`,"stages:",`  - name: ${e==="chart"?"chart":"manifests"}`,`    ${o}`]}c(be,"unitStage");var ke="Each spec takes its kubeconfig from a variable of its own: set it, or say another way. Check each chart's release and namespace.";function ve({kind:e,dir:t}){return`${t} is a ${e}. To have it applied, add a \`${e==="chart"?"helm":"manifests"}\` stage and a \`kubeconfig\` to its cluster's spec.`}c(ve,"noteOnUnit");function $e(e,t,{guessed:n,engine:r}){let o=e.settings.some(m=>!F(m,e.dir));return[e.backend==="none"&&"has no backend, so its state is on this machine. The CLI can use it; the action needs a remote backend.",e.backend==="partial"&&t.some(({backendFiles:m})=>m.length===0)&&"has an empty backend block. Put what you pass to `init` under `backendConfig`.",n&&"is taken to have a workspace for each var file, of the same name. Compare `workspace list`.",e.usesWorkspaces&&!t.some(({workspace:m})=>m)&&"uses workspaces. Write a spec with `workspace` for each.",o&&"is given var files from outside its folder. Check that they are its own.",!r&&"has no engine here to take a version from. State `binary` and `version`, and Slipway downloads it."].flatMap(m=>m?`${e.dir==="."?"The root":e.dir} ${m}`:[])}c($e,"notesOn");var T="OWNER/slipway@v1",se=".github/workflows/slipway.yml",re=".github/slipway.yaml",Ie=`# Who must approve what. Every rule that matches a cluster applies, and later values win.
rules:
  - approvals: 1 # from OWNERS, else CODEOWNERS, else anyone with write access
  # - clusters: "prod*"
  #   approvers: [alice, bob]
  #   protect: ["aws_route53_zone.*"]
`,Fe=`  # - environment: "{cluster}" # GitHub environments, which hold each cluster's credentials
  #   planEnvironment: "{cluster}-plan"
`;async function Tt({fleet:e,action:t=T,dryRun:n}){if(!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(t))throw new g({what:`--action "${t}" names no action.`,fix:"Write it like acme/slipway@v1."});let r=await V(),{root:o}=r,u=await r.workingTree(),{specs:m,notes:p}=await Ce(o,u);if(m.length===0&&(await v(u)).clusters.length===0)throw new g({what:"This repository has no Terraform root, kustomization or chart, so nothing was written.",fix:"Run it in the repository that holds them, or write a NAME.slipway.yaml by hand."});let s=(e?G:H).replaceAll(T,t).replace("[main]",()=>`[${JSON.stringify(Ue(o)).replace(/^"(main|master)"$/,"$1")}]`),l=[...m,{path:[re.replace("yaml","yml")].find(i=>u.files.has(i))??re,text:Ie+(e?Fe:"")},{path:await Me(u,t)??se,text:s}].map(({path:i,text:d})=>Se(w(o,i),{throwIfNoEntry:!1})?`Kept   ${i}, which exists`:n?`Would write ${i}:
${d.replace(/^(?=.)/gm,"    ")}`:(je(w(o,i),d),i===se&&t===T&&p.push(`In ${i}, replace OWNER with the owner of the repository that you take Slipway from.`),`Wrote  ${i}`));return p.length>0&&l.push("","To check:",...p.map(i=>`  - ${i}`)),n||l.push("","Next: run `slipway plan`, which should find no changes. Add your cloud's login to the workflow, and open a pull request."),J(l.join(`
`).split(`
`).map(q).join(`
`)),0}c(Tt,"init");async function Ce(e,t){let n=Oe(w(Pe(),"slipway-")),r=B({env:process.env,dir:n,withheld:[]});try{return await te(t,{name:We(e),workspaces:c(o=>Promise.resolve(Ne(w(e,o))),"workspaces"),engine:c(o=>D({root:e,dir:w(e,o),lock:z(w(e,o))},r),"engine")})}finally{Te(n,{recursive:!0,force:!0})}}c(Ce,"propose");function Ne(e){let t=w(e,"terraform.tfstate.d"),n=c(u=>/"resources":\s*\[\s*\{/.test(O(w(u,"terraform.tfstate"))??""),"hasState"),r=xe(t)?_e(t).filter(u=>n(w(t,u))):[],o=O(w(e,".terraform","environment"))?.trim();return{local:[...n(e)?["default"]:[],...r],selected:o}}c(Ne,"workspacesIn");function Ue(e){let t=c((...n)=>{try{return K(e,process.env).bytesSync(n).toString().trim()}catch{return""}},"ask");return t("symbolic-ref","--quiet","--short","refs/remotes/origin/HEAD").replace(/^origin\//,"")||["main","master"].find(n=>t("rev-parse","--quiet","--verify",`refs/heads/${n}`))||t("branch","--show-current")||"main"}c(Ue,"branchOf");async function Me(e,t){for(let n of[...e.files.keys()].filter(r=>/^\.github\/workflows\/[^/]+\.ya?ml$/.test(r))){let r=Buffer.from(await e.read(n)).toString();if(/uses:\s*["']?[\w.-]+\/slipway@/.test(r)||r.includes(t))return n}}c(Me,"workflowIn");function je(e,t){try{Ee(Le(e),{recursive:!0}),Re(e,t,{flag:"wx"})}catch(n){throw new g({what:`${e} could not be written (${n.code}).`,fix:"Mend that, and run `slipway init` again. It keeps what it has written."})}}c(je,"create");export{Tt as init};
