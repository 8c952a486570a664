import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as X,f as Z}from"./chunk-AR2KSYQF.js";import{$ as M,$b as B,B as C,Bb as U,Cb as z,Db as V,G as K,I as j,O as D,Oc as J,S as q,T as H,_b as x,dc as Y,jc as G,m as R,n as W,o as L,p as O,q as N,s as _,t as I,u as A,v as F,w as E,x as S}from"./chunk-RQIZIPAN.js";import"./chunk-EJYCC3ZL.js";import"./chunk-CONFS7KD.js";import"./chunk-VJYQ7VLU.js";import{a as k}from"./chunk-D2TDKUSN.js";import{t as b}from"./chunk-JZGAV7MG.js";import{a}from"./chunk-V2JJFU6B.js";import{existsSync as Ae,lstatSync as Fe,mkdirSync as Ce,mkdtempSync as Ke,readdirSync as je,rmSync as De,writeFileSync as qe}from"node:fs";import{tmpdir as He}from"node:os";import{basename as Me,dirname as Ue,join as h}from"node:path";var Q=`name: Slipway
on:
  pull_request: { types: [opened, synchronize, reopened, edited, closed] }
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  # In a public repository, give the schedule a workflow of its own: 60 idle days disable the one that holds it.
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
    inputs:
      resume: { description: Leave this empty. The workflow sets it when it starts itself again. }
permissions: {}
jobs:
  # Runs commands, and decides what to plan or apply. It runs none of the repository's code.
  route:
    # No job for a new title, for a bot's comment, or for one that neither holds a command nor is the plan.
    if: >-
      github.event_name != 'issue_comment' && (github.event.action != 'edited' || github.event.changes.base)
      || github.event.comment && github.event.sender.type != 'Bot' && (
        startsWith(github.event.comment.body, '/') || contains(toJSON(github.event.comment.body), '\\n/')
        || startsWith(github.event.comment.body, ' /') || contains(toJSON(github.event.comment.body), '\\n /')
        || contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), '<!-- slipway:plan'))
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
      - name: Fail if an output of the route job was dropped
        if: >-
          !(needs.route.outputs.matrix && needs.route.outputs.matrix-2 && needs.route.outputs.matrix-3
          && needs.route.outputs.route-digest)
        run: |
          echo "::error::GitHub dropped an output of the route job, because it holds the text of a secret." \\
            "Each line of a secret counts, even a lone brace. Keep such secrets out of that job and the workflow's env."
          exit 1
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
          GH_ENTERPRISE_TOKEN: \${{ github.token }}
          RESUME: \${{ steps.slipway.outputs.resume }}
        run: |
          file="\${GITHUB_WORKFLOW_REF%%@*}"
          gh workflow run "\${file##*/}" --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --raw-field "resume=$RESUME"
`;var ee=`name: Slipway
on:
  pull_request: { types: [opened, synchronize, reopened, edited, closed] }
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  # In a public repository, give the schedule a workflow of its own: 60 idle days disable the one that holds it.
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
permissions: {}
jobs:
  slipway:
    # No job for a new title, for a bot's comment, or for one that neither holds a command nor is the plan.
    if: >-
      github.event_name != 'issue_comment' && (github.event.action != 'edited' || github.event.changes.base)
      || github.event.comment && github.event.sender.type != 'Bot' && (
        startsWith(github.event.comment.body, '/') || contains(toJSON(github.event.comment.body), '\\n/')
        || startsWith(github.event.comment.body, ' /') || contains(toJSON(github.event.comment.body), '\\n /')
        || contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), '<!-- slipway:plan'))
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    env:
      # No engine runs for a review, a merge queue, a closed pull request, a fork's own run or Dependabot's.
      NEEDS_CLOUD: >-
        \${{ github.event_name != 'pull_request_review' && github.event_name != 'merge_group'
        && github.event.action != 'closed' && github.event.sender.login != 'dependabot[bot]'
        && (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository) }}
    steps:
      # Log in to your cloud here, with \`if: env.NEEDS_CLOUD == 'true'\`. For OIDC, add \`id-token: write\` above.
      - uses: OWNER/slipway@v1
`;import{posix as ie}from"node:path";import{posix as w}from"node:path";var we=/^[ \t]*"(?:backend|cloud)"\s*:\s*[[{]/m,te=/\b(?:(?:terraform|tofu)\.workspace|workspace_key_prefix)\b/;function se(e,t){if(e.endsWith(".json"))return{backend:we.test(t)?"configured":"none",usesWorkspaces:te.test(t)};let[n]=V(t);return{backend:n?U(n).length===0?"empty":"configured":"none",usesWorkspaces:z(q(t)).some(r=>te.test(r))}}a(se,"readStateSettings");var ge=/(?:^|\/)(?:\.terraform|\.terragrunt-cache|node_modules|vendor)\//,$=/(?:^|\/)_?(?:examples?|tests?\/fixtures|fixtures|testdata|templates?)(?:\/|$)/,be=/(?:^|\/)_?modules?(?:\/|$)/,ye=/\.(?:tfvars(?:\.json)?|tfbackend)$|backend[^/]*(?:\/[^/]+)?\.(?:hcl|conf|config)$/,ve=/(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;async function re(e){let t=await F(e),n=[...e.files.keys()].filter(r=>!ge.test(r)&&!L(r)).sort();return{roots:await ke(t,n),packages:await Se(t,n)}}a(re,"findStages");async function ke(e,t){let n=new Map,r=new Set;for(let{path:l,bytes:s}of await ne(e,t.filter(O))){let i=w.dirname(l);if(k(n,i,()=>[]).push(se(l,E(s))),!($.test(i)||/(?:^|\/)tests?(?:\/|$)/.test(i)))for(let p of H(l,s).modules)r.add(e.resolve(`${i}/${p}`).path)}let o=new Map;for(let[l,s]of n){let i=s.find(d=>d.backend!=="none")?.backend??"none";if($.test(l)||i==="none"&&(r.has(l)||be.test(l)))continue;let p=s.some(d=>d.usesWorkspaces);o.set(l,{dir:l,backend:i,usesWorkspaces:p,settingsFiles:[]})}let[u,m]=o.values();for(let l of t.filter(s=>ye.test(s)&&!ve.test(s)&&!$.test(s))){let s=_(w.dirname(l)).find(i=>n.has(i));s===w.dirname(l)&&D(l)||(s===void 0?m?void 0:u:o.get(s))?.settingsFiles.push(l)}return[...o.values()]}a(ke,"findRoots");async function Se(e,t){let n=t.filter(s=>!$.test(s)),r=n.filter(s=>K.includes(w.basename(s))),o=new Set;for(let{path:s,bytes:i}of await ne(e,r)){let p=w.dirname(s);/^kind:\s*["']?Component/m.test(E(i))&&o.add(p);let d=j(s,i).map(f=>N(p,f.path));for(let f of d)f!==p&&o.add(f)}let u=new Set(n.filter(s=>w.basename(s)==="Chart.yaml").map(s=>w.dirname(s))),m=a(s=>_(s).slice(1).some(i=>u.has(i)),"isSubchart");return[...[...new Set(r.map(s=>w.dirname(s)))].map(s=>({kind:"kustomization",dir:s})),...[...u].filter(s=>!m(s)).map(s=>({kind:"chart",dir:s}))].filter(({dir:s})=>!o.has(s))}a(Se,"findKubernetesPackages");async function ne(e,t){let n=t.map(r=>({path:r,real:e.resolve(r)})).filter(({real:r})=>r.kind==="file");return Promise.all(n.map(async({path:r,real:o})=>({path:r,bytes:await e.tree.read(o.path)})))}a(ne,"readFiles");import{posix as oe}from"node:path";var $e=/^(?:terraform|tofu|tf|auto|tfvars|vars?|variables|values|inputs|json|hcl|conf|configs?|backends?|tfbackend|envs?|environments?|clusters?|workspaces?|s3|gcs|azurerm|common|shared|globals?|defaults?|base|secrets?|)$/i;function _e(e,t){return oe.relative(e,t).split("/").flatMap(u=>u.split(".")).map(u=>u.replace(/^backend[-_]|[-_]backend$/i,"").replace(/^backend[-_]configs?$|^configs?$/,"")).filter(u=>!$e.test(u)).join("-")}a(_e,"deriveLabel");function Ee(e,t){return/backend/i.test(oe.relative(e,t))}a(Ee,"isBackendFile");function ae(e,{local:t,selected:n}){let r=new Map,o=a(c=>k(r,c,()=>({label:c,varFiles:[],backendFiles:[]})),"group");for(let c of e.settingsFiles)o(_e(e.dir,c))[Ee(e.dir,c)?"backendFiles":"varFiles"].push(c);let u=o("");r.delete("");let m=new Set([...t,...n?[n]:[]]);m.delete("default");let[l,s]=r.values();if(l&&!s&&t.length<=1&&!m.has(l.label??"")&&m.size===1)l.workspace=[...m][0];else for(let c of m)o(c).workspace=c;let i=[...r.values()].filter(c=>!c.workspace&&c.backendFiles.length===0),p=i.length>0&&(r.size>1||e.usesWorkspaces);if(p)for(let c of i)c.workspace=c.label;let d=[...r.values()].map(c=>({...c,varFiles:[...u.varFiles,...c.varFiles],backendFiles:[...u.backendFiles,...c.backendFiles]}));return{variants:[...d.length===0||t.includes("default")&&d.every(({workspace:c})=>c)?[{...u,label:void 0}]:[],...d],guessed:p}}a(ae,"findRootVariants");var xe=["assets:","  branch: cluster-assets # needs no pull request when the default branch is protected"];async function ce(e,t){let{clusters:n,findings:r}=await S(e);if(r.length>0)throw new b(r);let o=await re(e),u=new Set(n.flatMap(Pe)),m=o.packages.filter(({dir:p})=>!u.has(p)),l={specs:[],notes:[]},s=[];for(let p of o.roots.filter(({dir:d})=>!u.has(d))){let[d,f]=await Promise.all([t.engine(p.dir),t.workspaces(p.dir)]),{variants:c,guessed:g}=ae(p,f);l.notes.push(...Ne(p,c,{guessed:g,engine:d}));for(let v of c)s.push({dir:p.dir,label:v.label,body:a(()=>Re(p,v,d),"body")})}o.roots.length>0?l.notes.push(...m.map(Oe)):(s.push(...m.map(p=>({dir:p.dir,body:a(d=>We(p,d),"body")}))),m.length>0&&l.notes.push(Le));let i=Te(s,t.name,n);return s.forEach(({dir:p,body:d},f)=>{let c=i[f]??"",g=o.roots.length>0?p:".",v=[`name: ${y(c)}`,...d(c),...xe,""].join(`
`);l.specs.push({path:A(g,`${c}.slipway.yaml`),text:v})}),l}a(ce,"proposeSpecs");function Pe({stages:e}){return e.flatMap(({engine:t})=>{switch(t.kind){case"terraform":return[t.dir];case"helm":return"dir"in t.chart?[t.chart.dir]:[];case"manifests":return"path"in t.source?[t.source.path]:[];case"script":return[]}})}a(Pe,"listStageFolders");function Te(e,t,n){let r=e.map(({dir:s,label:i})=>{let p=s.split("/").filter(d=>!/^(?:\.|terraform|tofu|tf)$/.test(d));return[t,...p,...i?[i]:[]]}),o=a((s,i)=>P(s.slice(-i).join("-")),"ending"),u=new Map;for(let s of r)for(let i of new Set(s.map((p,d)=>o(s,d+1))))u.set(i,(u.get(i)??0)+1);let m=new Set(n.flatMap(({name:s,renamedFrom:i=s})=>[s.toLowerCase(),i.toLowerCase()])),l=a(s=>!m.has(s)&&W.shape.name.safeParse(s).success,"isFree");return r.map(s=>{let i=s.map((d,f)=>o(s,f+1)),p=i.find(d=>u.get(d)===1&&l(d))??i.at(-1)??"";for(let d=2;!l(p);d++)p=P(`${i[0]||"cluster"}-${d}`);return m.add(p),p})}a(Te,"chooseClusterNames");function P(e){return e.toLowerCase().replace(/[^a-z\d_]+/g,"-").slice(-R.nameLength).replace(/^[-_]+|-+$/g,"")}a(P,"slugify");function y(e){return/^[\w./][\w./-]*$/.test(e)&&!/^null$/i.test(e)?e:JSON.stringify(e)}a(y,"yamlScalar");function Re({dir:e},{workspace:t,varFiles:n,backendFiles:r},o={}){let u=a(s=>s.length>0&&`[${s.map(i=>y(ie.relative(e,i))).join(", ")}]`,"list"),m={dir:".",...o,workspace:t&&y(t),varFiles:u(n),backendConfig:u(r)};return["stages:","  - name: infra","    terraform:",...Object.entries(m).flatMap(([s,i])=>i?`      ${s}: ${i}`:[])]}a(Re,"renderTerraformStage");function We({kind:e,dir:t},n){let r=P(ie.basename(t)).replaceAll("_","-").slice(0,53)||n,o=e==="chart"?`helm: { chart: ${y(`./${t}`)}, release: ${y(r)}, namespace: default }`:`manifests: { path: ${y(t)} }`;return[`kubeconfig: { env: ${`KUBECONFIG_${n.toUpperCase().replaceAll("-","_")}`} }`,"stages:",`  - name: ${e==="chart"?"chart":"manifests"}`,`    ${o}`]}a(We,"renderKubernetesStage");var Le="Each spec takes its kubeconfig from a variable of its own: set it, or change `kubeconfig`. Check each chart's release and namespace.";function Oe({kind:e,dir:t}){return`${t} is a ${e}. To have it applied, add a \`${e==="chart"?"helm":"manifests"}\` stage and a \`kubeconfig\` to its cluster's spec.`}a(Oe,"describeUnusedPackage");function Ne(e,t,{guessed:n,engine:r}){let o=e.settingsFiles.some(m=>!I(m,e.dir));return[e.backend==="none"&&"has no backend, so its state is on this machine. The CLI can use it; the action needs a remote backend.",e.backend==="empty"&&t.some(({backendFiles:m})=>m.length===0)&&"has an empty backend block. Put what you pass to `init` under `backendConfig`.",n&&"is assumed to have a workspace for each var file, of the same name. Compare `workspace list`.",e.usesWorkspaces&&!t.some(({workspace:m})=>m)&&"uses workspaces. Write a spec with `workspace` for each.",o&&"is given var files from outside its folder. Check that they are its own.",!r&&"has no tofu or terraform on this machine to take a version from. Set `binary` and `version`, and Slipway downloads it."].flatMap(m=>m?`${e.dir==="."?"The root":e.dir} ${m}`:[])}a(Ne,"listRootNotes");var Ie=["app-id: ${{ vars.SLIPWAY_APP_ID }}","app-private-key: ${{ secrets.SLIPWAY_APP_PRIVATE_KEY }} # zizmor: ignore[secrets-outside-env]"];async function ue(e){let{governance:t,codeowners:n}=await C(e),r=t.policy.rules.flatMap(o=>o.approvers??[]);return[...new Set([...r,...n])].filter(o=>o.startsWith("@")).sort()}a(ue,"findTeams");function le(e){let t=Ie.map(r=>`          ${r}
`).join(""),n=a(r=>r.includes("mode: ")?r.replace(/^ +mode: \w+\n/m,o=>o+t):r.replace(/^ +- uses: \S+\/slipway@\S+\n/m,o=>`${o}        with:
${t}`),"addToJob");return e.split(/^(?= {2}[\w-]+:$)/m).map(r=>r.startsWith("  plan:")?r:n(r)).join("")}a(le,"withAppInputs");function pe(e){return`CODEOWNERS or the policy names teams (${e.slice(0,3).join(", ")+(e.length>3?` and ${e.length-3} more`:"")}), whose members cannot approve with the job's own token. Install a GitHub App that may read the organisation's members, and keep its ID in the variable SLIPWAY_APP_ID and its key in the secret SLIPWAY_APP_PRIVATE_KEY, for the workflow's inputs app-id and app-private-key. See docs/credentials.md in Slipway's repository.`}a(pe,"teamsNote");var T="OWNER/slipway@v1",me=".github/workflows/slipway.yml",de=".github/slipway.yaml",ze=`# Who must approve what. Every rule that matches a cluster applies, and later values win.
rules:
  - approvals: 1 # from OWNERS, else CODEOWNERS, else anyone with write access
  # - clusters: "prod*"
  #   approvers: [alice, bob]
  #   protect: ["aws_route53_zone.*"]
`,Ve=`  # - environment: "{cluster}" # GitHub environments, which hold each cluster's credentials
  #   planEnvironment: "{cluster}-plan"
`;async function Jt({fleet:e,action:t=T,dryRun:n}){if(!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(t))throw new b({what:`--action "${t}" names no action.`,fix:"Write it like acme/slipway@v1."});let r=await Z(),{root:o}=r,u=await r.workingTree(),{specs:m,notes:l}=await Be(o,u);if(m.length===0&&(await S(u)).clusters.length===0)throw new b({what:"This repository has no Terraform root, kustomization or chart, so nothing was written.",fix:"Run it in the repository that holds them, or write a NAME.slipway.yaml by hand."});let s=await ue(u);s.length>0&&l.push(pe(s));let i=e?Q:ee,p=(s.length>0?le(i):i).replaceAll(T,t).replace("[main]",()=>`[${JSON.stringify(Ge(o)).replace(/^"(main|master)"$/,"$1")}]`),f=[...m,{path:[de.replace("yaml","yml")].find(c=>u.files.has(c))??de,text:ze+(e?Ve:"")},{path:await Je(u,t)??me,text:p}].map(({path:c,text:g})=>Fe(h(o,c),{throwIfNoEntry:!1})?`Kept   ${c}, which exists`:n?`Would write ${c}:
${g.replace(/^(?=.)/gm,"    ")}`:(Xe(h(o,c),g),c===me&&t===T&&l.push(`In ${c}, replace OWNER with the owner of the repository that you take Slipway from.`),`Wrote  ${c}`));return l.length>0&&f.push("","To check:",...l.map(c=>`  - ${c}`)),n||f.push("","Next: run `slipway plan`, which should find no changes. Add your cloud's login to the workflow, and open a pull request."),X(f.join(`
`).split(`
`).map(M).join(`
`)),0}a(Jt,"init");async function Be(e,t){let n=Ke(h(He(),"slipway-")),r=J({env:process.env,dir:n,withheld:[]});try{return await ce(t,{name:Me(e),workspaces:a(o=>Promise.resolve(Ye(h(e,o))),"workspaces"),engine:a(o=>Y({root:e,dir:h(e,o),lock:B(h(e,o))},r),"engine")})}finally{De(n,{recursive:!0,force:!0})}}a(Be,"proposeSpecsForRepo");function Ye(e){let t=h(e,"terraform.tfstate.d"),n=a(u=>/"resources":\s*\[\s*\{/.test(x(h(u,"terraform.tfstate"))??""),"hasState"),r=Ae(t)?je(t).filter(u=>n(h(t,u))):[],o=x(h(e,".terraform","environment"))?.trim();return{local:[...n(e)?["default"]:[],...r],selected:o}}a(Ye,"readLocalWorkspaces");function Ge(e){let t=a((...n)=>{try{return G(e,process.env).bytesSync(n).toString().trim()}catch{return""}},"tryGit");return t("symbolic-ref","--quiet","--short","refs/remotes/origin/HEAD").replace(/^origin\//,"")||["main","master"].find(n=>t("rev-parse","--quiet","--verify",`refs/heads/${n}`))||t("branch","--show-current")||"main"}a(Ge,"guessDefaultBranch");async function Je(e,t){for(let n of[...e.files.keys()].filter(r=>/^\.github\/workflows\/[^/]+\.ya?ml$/.test(r))){let r=Buffer.from(await e.read(n)).toString();if(/uses:\s*["']?[\w.-]+\/slipway@/.test(r)||r.includes(t))return n}}a(Je,"findExistingWorkflow");function Xe(e,t){try{Ce(Ue(e),{recursive:!0}),qe(e,t,{flag:"wx"})}catch(n){throw new b({what:`${e} could not be written (${n.code}).`,fix:"Fix that, and run `slipway init` again. Files that were already written are kept."})}}a(Xe,"writeNewFile");export{Jt as init};
