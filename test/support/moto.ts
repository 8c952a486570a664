// A stand-in for AWS on loopback: moto, behind a proxy that adds what it lacks of EKS.
import { spawn } from "node:child_process";
import { createServer, request as send } from "node:http";
import { eksShim } from "./eks-shim.ts";
import { toolPath } from "./tools.ts";

const REGION = "us-east-1";
const SWITCHES = [
  "use_lockfile",
  "use_path_style",
  "skip_credentials_validation",
  "skip_metadata_api_check",
  "skip_requesting_account_id",
];

export async function startMoto() {
  const moto = spawn(toolPath("moto", "moto_server"), ["-H", "127.0.0.1", "-p", "0"], {
    stdio: ["ignore", "ignore", "pipe"],
    env: { PATH: process.env.PATH, MOTO_IAM_LOAD_MANAGED_POLICIES: "true" },
  });
  const kill = () => void moto.kill();
  process.once("exit", kill);
  const behind = await addressOf(moto);
  const eks = eksShim((call) => forward(behind, call));
  const proxy = createServer((request, response) => {
    const { method, url: path, headers } = request;
    request
      .toArray()
      .then((chunks) => ({ method, path, headers, body: Buffer.concat(chunks) }))
      .then((call) => (path.startsWith("/clusters") ? eks.answer(call) : forward(behind, call)))
      .then((reply) => response.writeHead(reply.status, reply.headers).end(reply.body))
      .catch((error) => response.destroy(error));
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${proxy.address().port}`;

  return {
    url,
    /** Points the AWS provider and the S3 backend here. The proxy drops what would go to any HTTPS address. */
    env: {
      ...Object.fromEntries(["", "_S3", "_STS", "_IAM"].map((service) => [`AWS_ENDPOINT_URL${service}`, url])),
      AWS_REGION: REGION,
      HTTPS_PROXY: url,
    },
    /** Each version that EKS was asked to move to, in order, as `cluster 1.32` or `GROUP 1.32`. */
    upgrades: eks.upgrades,
    makeBucket: (bucket) => fetch(`${url}/${bucket}`, { method: "PUT" }),
    keys: async (bucket) => tagsIn(await (await fetch(`${url}/${bucket}`)).text(), "Key"),
    /** The settings of a `backend "s3" {}`, with locking, that needs no `env`. */
    backendConfig: (bucket, key) => ({
      ...{ bucket, key, region: REGION, endpoints: { s3: url } },
      ...Object.fromEntries(SWITCHES.map((name) => [name, "true"])),
    }),
    /** Calls EC2, and gives the text of each `tag` of the reply. */
    async ec2(parameters, tag, region = REGION) {
      const reply = await fetch(url, {
        method: "POST",
        headers: { authorization: `AWS4-HMAC-SHA256 Credential=stand-in/20260101/${region}/ec2/aws4_request` },
        body: new URLSearchParams({ Version: "2016-11-15", ...parameters }),
      });
      const text = await reply.text();
      if (!reply.ok) throw new Error(text);
      return tagsIn(text, tag);
    },
    stop() {
      process.off("exit", kill);
      kill();
      proxy.close();
      proxy.closeAllConnections();
    },
  };
}

function addressOf(moto) {
  return new Promise((resolve, reject) => {
    let said = "";
    let address;
    moto.on("exit", () => reject(new Error(said)));
    moto.stderr.on("data", (chunk) => {
      address ??= /(http:\/\/127\.0\.0\.1:\d+)\s/.exec((said += chunk))?.[1];
      if (address) resolve(address);
    });
  });
}

function forward(origin, { method, path, headers, body }) {
  return new Promise((resolve, reject) => {
    const request = send(origin, { method, path, headers, agent: false }, (reply) => {
      const whole = (chunks) => ({ status: reply.statusCode, headers: reply.headers, body: Buffer.concat(chunks) });
      reply.toArray().then(whole).then(resolve, reject);
    });
    request.on("error", reject).end(body);
  });
}

function tagsIn(xml, tag) {
  return [...xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "g"))].map(([, text]) => text);
}
