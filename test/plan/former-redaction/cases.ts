/* `stored.json` holds the fingerprints that the first release's own code made of these, with no key and with "a key". */

/** `setup` exports both. */
export const [REGION, PASSWORD] = ["eu-west-1", "hunter22"];
/** The job has it, and the first release did not take it for a secret. */
export const JOB_TOKEN = "job-token-1234";

const update = (before, after, address = "t.a") => ({
  address,
  change: { actions: ["update"], before: { id: "i", ...before }, after: { id: "i", ...after } },
});
const create = (after, address = "t.a") => ({ address, change: { actions: ["create"], after } });

/** An entry of a Terraform plan, or a script's lines. */
export const CASES = {
  "a region in a value": update({ image: "v0" }, { image: `ecr.${REGION}.example/app:v1` }),
  "a secret in a value": create({ url: `db://${PASSWORD}/v1` }),
  "JSON text": create({ policy: `{"region":"${REGION}"}`, login: `{"password":"${PASSWORD}"}` }),
  "a list whose other items stay": update(
    { zones: [`${REGION}a`, PASSWORD] },
    { zones: [`${REGION}a`, PASSWORD, "b"] },
  ),
  "a region in a key": update({ sizes: { [REGION]: 1, other: 1 } }, { sizes: { [REGION]: 1, other: 2 } }),
  "a secret in a key": update({ users: { [PASSWORD]: 1 } }, { users: { [PASSWORD]: 2 } }),
  "a region in an address": create({ size: 1 }, `t.a["${REGION}a"]`),
  "a region in what identifies the object": update(
    { arn: `arn:${REGION}:1`, size: 1 },
    { arn: `arn:${REGION}:1`, size: 2 },
  ),
  "a region in an imported ID": {
    address: "t.a",
    change: { actions: ["no-op"], before: {}, after: {}, importing: { id: `${REGION}/a` } },
  },
  "a script's lines": [`+ pool in ${REGION}`, `+ user ${PASSWORD}`],
  "the job's token in a value": create({ header: `Bearer ${JOB_TOKEN}` }),
};
