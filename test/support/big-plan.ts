/**
 * A `show -json` plan. Of every 50 changes one is a deletion and one a replacement; the others are updates and
 * creations by halves. Each object has nested blocks, tags, a JSON policy and a secret of its own.
 */
export function bigPlan(size) {
  const resource_changes = Array.from({ length: size }, (_, index) => {
    const object = (version) => ({
      id: `i-${index}`,
      ami: `ami-${index % 50 === 1 ? version : 0}`,
      instance_type: `m${version}i.large`,
      password: `password-of-node-${index}`,
      tags: { Name: `node-${index}`, Pool: `pool-${index % 20}`, Team: "platform", Version: String(version) },
      root_block_device: [{ volume_size: 50 * version, encrypted: true }],
      security_groups: ["sg-1", "sg-2", `sg-${index}`],
      policy: JSON.stringify({ Statement: [{ Action: ["s3:Get*"], Resource: `bucket-${index}/v${version}` }] }),
    });
    const actions = [["delete"], ["delete", "create"]][index % 50] ?? (index % 2 ? ["create"] : ["update"]);
    const before = actions[0] === "create" ? null : object(6);
    const after = actions.at(-1) === "delete" ? null : object(7);
    const fresh = actions.includes("create");
    if (fresh) delete after.id;
    const change = {
      actions,
      before,
      after,
      after_unknown: fresh ? { id: true } : {},
      before_sensitive: before ? { password: true } : false,
      after_sensitive: after ? { password: true } : false,
      replace_paths: actions.length === 2 ? [["ami"]] : undefined,
    };
    const address = `module.pool_${index % 20}.aws_instance.node[${index}]`;
    return { address, mode: "managed", type: "aws_instance", change };
  });
  return { format_version: "1.2", terraform_version: "1.11.5", resource_changes };
}
