import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as Y,f as X}from"./chunk-3OPLGWZK.js";import{B as x,C as N,D as C,E as I,F as E,G as v,H as A,I as K,J as M,K as j,Nb as _,Ob as B,Sb as D,Vb as G,ba as H,da as U,ja as V,la as q,ta as z,v as L,w as P,x as W,y as F,yc as J,z as O}from"./chunk-2IAIYZLJ.js";import"./chunk-72LL6DCX.js";import"./chunk-Y6KYZ3RQ.js";import{e as k}from"./chunk-VJOSY6PW.js";import{s as g}from"./chunk-D27BE6SO.js";import{a as c}from"./chunk-V2JJFU6B.js";import{existsSync as Le,lstatSync as Pe,mkdirSync as We,mkdtempSync as Fe,readdirSync as Oe,rmSync as Ne,writeFileSync as Ce}from"node:fs";import{tmpdir as Ie}from"node:os";import{basename as Ae,dirname as Ke,join as w}from"node:path";var Z=`name: Slipway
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
  # Runs commands, and decides what to plan or apply. It runs none of the repository's code.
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
          # Optional: the secret may be left unset. The plan and wave jobs must have it too.
          # This job needs no environment to guard it, because it runs none of the repository's code.
          hash-key: \${{ secrets.SLIPWAY_HASH_KEY }} # zizmor: ignore[secrets-outside-env]
          resume: \${{ github.event.inputs.resume }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: \${{ !cancelled() && steps.slipway.outputs.phase }}
        with:
          name: slipway-route
          path: \${{ runner.temp }}/slipway-results/slipway-route
          overwrite: true

  # Runs code that nobody has approved yet, so its token is read-only.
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
      # Log in to your cloud here, with a read-only role.
      - uses: OWNER/slipway@v1
        with:
          mode: run
          hash-key: \${{ secrets.SLIPWAY_HASH_KEY }}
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
          hash-key: \${{ secrets.SLIPWAY_HASH_KEY }}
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

  # Records the results and writes the one comment, even when other jobs failed.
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
`;var Q=`name: Slipway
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
`;import{posix as ae}from"node:path";import{posix as h}from"node:path";var me=/^[ \t]*"(?:backend|cloud)"\s*:\s*[[{]/m,ee=/\b(?:(?:terraform|tofu)\.workspace|workspace_key_prefix)\b/;function te(e,t){if(e.endsWith(".json"))return{backend:me.test(t)?"configured":"none",usesWorkspaces:ee.test(t)};let[r]=j(t);return{backend:r?K(r).length===0?"empty":"configured":"none",usesWorkspaces:M(A(t)).some(o=>ee.test(o))}}c(te,"readStateSettings");var fe=/(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules|vendor)\//,$=/(?:^|\/)_?(?:examples?|tests?\/fixtures|fixtures|testdata|templates?)(?:\/|$)/,de=/(?:^|\/)_?modules?(?:\/|$)/,we=/\.(?:tfvars(?:\.json)?|tfbackend)$|backend[^/]*(?:\/[^/]+)?\.(?:hcl|conf|config)$/,he=/(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;async function se(e){let t=await I(e),r=[...e.files.keys()].filter(o=>!fe.test(o)&&!W(o)).sort();return{roots:await ge(t,r),packages:await ye(t,r)}}c(se,"findStages");async function ge(e,t){let r=new Map,o=new Set;for(let{path:p,bytes:s}of await re(e,t.filter(F))){let i=h.dirname(p);if(k(r,i,()=>[]).push(te(p,E(s))),!($.test(i)||/(?:^|\/)tests?(?:\/|$)/.test(i)))for(let l of q(p,s).modules)o.add(e.resolve(`${i}/${l}`).path)}let n=new Map;for(let[p,s]of r){let i=s.find(a=>a.backend!=="none")?.backend??"none";if($.test(p)||i==="none"&&(o.has(p)||de.test(p)))continue;let l=s.some(a=>a.usesWorkspaces);n.set(p,{dir:p,backend:i,usesWorkspaces:l,settingsFiles:[]})}let[u,m]=n.values();for(let p of t.filter(s=>we.test(s)&&!he.test(s)&&!$.test(s))){let s=x(h.dirname(p)).find(i=>r.has(i));s===h.dirname(p)&&V(p)||(s===void 0?m?void 0:u:n.get(s))?.settingsFiles.push(p)}return[...n.values()]}c(ge,"findRoots");async function ye(e,t){let r=t.filter(s=>!$.test(s)),o=r.filter(s=>H.includes(h.basename(s))),n=new Set;for(let{path:s,bytes:i}of await re(e,o)){let l=h.dirname(s);/^kind:\s*["']?Component/m.test(E(i))&&n.add(l);let a=U(s,i).map(d=>O(l,d.path));for(let d of a)d!==l&&n.add(d)}let u=new Set(r.filter(s=>h.basename(s)==="Chart.yaml").map(s=>h.dirname(s))),m=c(s=>x(s).slice(1).some(i=>u.has(i)),"isSubchart");return[...[...new Set(o.map(s=>h.dirname(s)))].map(s=>({kind:"kustomization",dir:s})),...[...u].filter(s=>!m(s)).map(s=>({kind:"chart",dir:s}))].filter(({dir:s})=>!n.has(s))}c(ye,"findKubernetesPackages");async function re(e,t){let r=t.map(o=>({path:o,real:e.resolve(o)})).filter(({real:o})=>o.kind==="file");return Promise.all(r.map(async({path:o,real:n})=>({path:o,bytes:await e.tree.read(n.path)})))}c(re,"readFiles");import{posix as oe}from"node:path";var be=/^(?:terraform|tofu|tf|auto|tfvars|vars?|variables|values|inputs|json|hcl|conf|configs?|backends?|tfbackend|envs?|environments?|clusters?|workspaces?|s3|gcs|azurerm|common|shared|globals?|defaults?|base|secrets?|)$/i;function ke(e,t){return oe.relative(e,t).split("/").flatMap(u=>u.split(".")).map(u=>u.replace(/^backend[-_]|[-_]backend$/i,"").replace(/^backend[-_]configs?$|^configs?$/,"")).filter(u=>!be.test(u)).join("-")}c(ke,"deriveLabel");function ve(e,t){return/backend/i.test(oe.relative(e,t))}c(ve,"isBackendFile");function ne(e,{local:t,selected:r}){let o=new Map,n=c(f=>k(o,f,()=>({label:f,varFiles:[],backendFiles:[]})),"group");for(let f of e.settingsFiles)n(ke(e.dir,f))[ve(e.dir,f)?"backendFiles":"varFiles"].push(f);let u=n("");o.delete("");let m=new Set([...t,...r?[r]:[]]);m.delete("default");let[p,s]=o.values();if(p&&!s&&t.length<=1&&!m.has(p.label??"")&&m.size===1)p.workspace=[...m][0];else for(let f of m)n(f).workspace=f;let i=[...o.values()].filter(f=>!f.workspace&&f.backendFiles.length===0),l=i.length>0&&(o.size>1||e.usesWorkspaces);if(l)for(let f of i)f.workspace=f.label;let a=[...o.values()].map(f=>({...f,varFiles:[...u.varFiles,...f.varFiles],backendFiles:[...u.backendFiles,...f.backendFiles]}));return{variants:[...a.length===0||t.includes("default")&&a.every(({workspace:f})=>f)?[{...u,label:void 0}]:[],...a],guessed:l}}c(ne,"findRootVariants");async function ie(e,t){let{clusters:r,findings:o}=await v(e);if(o.length>0)throw new g(o);let n=await se(e),u=new Set(r.flatMap($e)),m=n.packages.filter(({dir:l})=>!u.has(l)),p={specs:[],notes:[]},s=[];for(let l of n.roots.filter(({dir:a})=>!u.has(a))){let[a,d]=await Promise.all([t.engine(l.dir),t.workspaces(l.dir)]),{variants:f,guessed:S}=ne(l,d);p.notes.push(...Te(l,f,{guessed:S,engine:a}));for(let b of f)s.push({dir:l.dir,label:b.label,body:c(()=>xe(l,b,a),"body")})}n.roots.length>0?p.notes.push(...m.map(Re)):(s.push(...m.map(l=>({dir:l.dir,body:c(a=>Ee(l,a),"body")}))),m.length>0&&p.notes.push(_e));let i=Se(s,t.name,r);return s.forEach(({dir:l,body:a},d)=>{let f=i[d]??"",S=n.roots.length>0?l:".",b=[`name: ${y(f)}`,...a(f),""].join(`
`);p.specs.push({path:C(S,`${f}.slipway.yaml`),text:b})}),p}c(ie,"proposeSpecs");function $e({stages:e}){return e.flatMap(({engine:t})=>{switch(t.kind){case"terraform":return[t.dir];case"helm":return"dir"in t.chart?[t.chart.dir]:[];case"manifests":return"path"in t.source?[t.source.path]:[];case"script":return[]}})}c($e,"listStageFolders");function Se(e,t,r){let o=e.map(({dir:s,label:i})=>{let l=s.split("/").filter(a=>!/^(?:\.|terraform|tofu|tf)$/.test(a));return[t,...l,...i?[i]:[]]}),n=c((s,i)=>R(s.slice(-i).join("-")),"ending"),u=new Map;for(let s of o)for(let i of new Set(s.map((l,a)=>n(s,a+1))))u.set(i,(u.get(i)??0)+1);let m=new Set(r.flatMap(({name:s,renamedFrom:i=s})=>[s.toLowerCase(),i.toLowerCase()])),p=c(s=>!m.has(s)&&P.shape.name.safeParse(s).success,"isFree");return o.map(s=>{let i=s.map((a,d)=>n(s,d+1)),l=i.find(a=>u.get(a)===1&&p(a))??i.at(-1)??"";for(let a=2;!p(l);a++)l=R(`${i[0]||"cluster"}-${a}`);return m.add(l),l})}c(Se,"chooseClusterNames");function R(e){return e.toLowerCase().replace(/[^a-z\d_]+/g,"-").slice(-L.nameLength).replace(/^[-_]+|-+$/g,"")}c(R,"slugify");function y(e){return/^[\w./][\w./-]*$/.test(e)&&!/^null$/i.test(e)?e:JSON.stringify(e)}c(y,"yamlScalar");function xe({dir:e},{workspace:t,varFiles:r,backendFiles:o},n={}){let u=c(s=>s.length>0&&`[${s.map(i=>y(ae.relative(e,i))).join(", ")}]`,"list"),m={dir:".",...n,workspace:t&&y(t),varFiles:u(r),backendConfig:u(o)};return["stages:","  - name: infra","    terraform:",...Object.entries(m).flatMap(([s,i])=>i?`      ${s}: ${i}`:[])]}c(xe,"renderTerraformStage");function Ee({kind:e,dir:t},r){let o=R(ae.basename(t)).replaceAll("_","-").slice(0,53)||r,n=e==="chart"?`helm: { chart: ${y(`./${t}`)}, release: ${y(o)}, namespace: default }`:`manifests: { path: ${y(t)} }`;return[`kubeconfig: { env: ${`KUBECONFIG_${r.toUpperCase().replaceAll("-","_")}`} }`,"stages:",`  - name: ${e==="chart"?"chart":"manifests"}`,`    ${n}`]}c(Ee,"renderKubernetesStage");var _e="Each spec takes its kubeconfig from a variable of its own: set it, or change `kubeconfig`. Check each chart's release and namespace.";function Re({kind:e,dir:t}){return`${t} is a ${e}. To have it applied, add a \`${e==="chart"?"helm":"manifests"}\` stage and a \`kubeconfig\` to its cluster's spec.`}c(Re,"describeUnusedPackage");function Te(e,t,{guessed:r,engine:o}){let n=e.settingsFiles.some(m=>!N(m,e.dir));return[e.backend==="none"&&"has no backend, so its state is on this machine. The CLI can use it; the action needs a remote backend.",e.backend==="empty"&&t.some(({backendFiles:m})=>m.length===0)&&"has an empty backend block. Put what you pass to `init` under `backendConfig`.",r&&"is assumed to have a workspace for each var file, of the same name. Compare `workspace list`.",e.usesWorkspaces&&!t.some(({workspace:m})=>m)&&"uses workspaces. Write a spec with `workspace` for each.",n&&"is given var files from outside its folder. Check that they are its own.",!o&&"has no tofu or terraform on this machine to take a version from. Set `binary` and `version`, and Slipway downloads it."].flatMap(m=>m?`${e.dir==="."?"The root":e.dir} ${m}`:[])}c(Te,"listRootNotes");var T="OWNER/slipway@v1",ce=".github/workflows/slipway.yml",le=".github/slipway.yaml",Me=`# Who must approve what. Every rule that matches a cluster applies, and later values win.
rules:
  - approvals: 1 # from OWNERS, else CODEOWNERS, else anyone with write access
  # - clusters: "prod*"
  #   approvers: [alice, bob]
  #   protect: ["aws_route53_zone.*"]
`,je=`  # - environment: "{cluster}" # GitHub environments, which hold each cluster's credentials
  #   planEnvironment: "{cluster}-plan"
`;async function jt({fleet:e,action:t=T,dryRun:r}){if(!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(t))throw new g({what:`--action "${t}" names no action.`,fix:"Write it like acme/slipway@v1."});let o=await X(),{root:n}=o,u=await o.workingTree(),{specs:m,notes:p}=await He(n,u);if(m.length===0&&(await v(u)).clusters.length===0)throw new g({what:"This repository has no Terraform root, kustomization or chart, so nothing was written.",fix:"Run it in the repository that holds them, or write a NAME.slipway.yaml by hand."});let s=(e?Z:Q).replaceAll(T,t).replace("[main]",()=>`[${JSON.stringify(Ve(n)).replace(/^"(main|master)"$/,"$1")}]`),l=[...m,{path:[le.replace("yaml","yml")].find(a=>u.files.has(a))??le,text:Me+(e?je:"")},{path:await qe(u,t)??ce,text:s}].map(({path:a,text:d})=>Pe(w(n,a),{throwIfNoEntry:!1})?`Kept   ${a}, which exists`:r?`Would write ${a}:
${d.replace(/^(?=.)/gm,"    ")}`:(ze(w(n,a),d),a===ce&&t===T&&p.push(`In ${a}, replace OWNER with the owner of the repository that you take Slipway from.`),`Wrote  ${a}`));return p.length>0&&l.push("","To check:",...p.map(a=>`  - ${a}`)),r||l.push("","Next: run `slipway plan`, which should find no changes. Add your cloud's login to the workflow, and open a pull request."),Y(l.join(`
`).split(`
`).map(z).join(`
`)),0}c(jt,"init");async function He(e,t){let r=Fe(w(Ie(),"slipway-")),o=J({env:process.env,dir:r,withheld:[]});try{return await ie(t,{name:Ae(e),workspaces:c(n=>Promise.resolve(Ue(w(e,n))),"workspaces"),engine:c(n=>D({root:e,dir:w(e,n),lock:B(w(e,n))},o),"engine")})}finally{Ne(r,{recursive:!0,force:!0})}}c(He,"proposeSpecsForRepo");function Ue(e){let t=w(e,"terraform.tfstate.d"),r=c(u=>/"resources":\s*\[\s*\{/.test(_(w(u,"terraform.tfstate"))??""),"hasState"),o=Le(t)?Oe(t).filter(u=>r(w(t,u))):[],n=_(w(e,".terraform","environment"))?.trim();return{local:[...r(e)?["default"]:[],...o],selected:n}}c(Ue,"readLocalWorkspaces");function Ve(e){let t=c((...r)=>{try{return G(e,process.env).bytesSync(r).toString().trim()}catch{return""}},"tryGit");return t("symbolic-ref","--quiet","--short","refs/remotes/origin/HEAD").replace(/^origin\//,"")||["main","master"].find(r=>t("rev-parse","--quiet","--verify",`refs/heads/${r}`))||t("branch","--show-current")||"main"}c(Ve,"guessDefaultBranch");async function qe(e,t){for(let r of[...e.files.keys()].filter(o=>/^\.github\/workflows\/[^/]+\.ya?ml$/.test(o))){let o=Buffer.from(await e.read(r)).toString();if(/uses:\s*["']?[\w.-]+\/slipway@/.test(o)||o.includes(t))return r}}c(qe,"findExistingWorkflow");function ze(e,t){try{We(Ke(e),{recursive:!0}),Ce(e,t,{flag:"wx"})}catch(r){throw new g({what:`${e} could not be written (${r.code}).`,fix:"Fix that, and run `slipway init` again. Files that were already written are kept."})}}c(ze,"writeNewFile");export{jt as init};
