// examples/eks as it is shipped, through the real AWS provider. Each of its commands is slow, so there is one scenario.
import { expect, onTestFinished, test } from "vitest";
import { exampleFiles } from "../support/example.ts";
import { startMoto } from "../support/moto.ts";
import { startWorld } from "../support/world.ts";

const SPEC = "clusters/eks/eks.slipway.yaml";

test(
  "an EKS cluster is created, repaired, upgraded in order, and kept from a new network",
  { timeout: 2_400_000 },
  async () => {
    const moto = await startMoto();
    onTestFinished(moto.stop);
    await moto.makeBucket("example-terraform-state");
    const world = await startWorld({ tools: ["opentofu", "aws"], env: moto.env });
    const { github } = world;
    const edited = (from, to) => ({ [SPEC]: github.file(SPEC).replace(from, to) });
    const alive = {
      "Filter.1.Name": "instance-state-name",
      "Filter.1.Value.1": "running",
      "Filter.2.Name": "tag:Name",
      "Filter.2.Value.1": "eks-bastion",
    };
    const bastions = () => moto.ec2({ Action: "DescribeInstances", ...alive }, "instanceId");

    await world.ship(exampleFiles("eks"));
    expect(await moto.keys("example-terraform-state")).toEqual(["clusters/eks.tfstate"]);
    const [first] = await bastions();

    await moto.ec2({ Action: "TerminateInstances", "InstanceId.1": first }, "instanceId");
    await world.run(github.schedule());
    expect(github.issues()).toMatchObject([{ open: true }]);
    const [{ number: issue, body }] = github.issues();
    const report = [body, ...github.botComments(issue)].join("\n");
    expect(new Set(report.match(/aws_\w+\.\w+/g)), report).toEqual(new Set(["aws_instance.bastion"]));
    expect(await bastions()).toEqual([]);
    const repair = await world.say(issue, "bob", "/approve");
    expect(repair.outputs.result, repair.log).toBe("applied");
    expect(await bastions()).toEqual([expect.not.stringMatching(first)]);
    expect(github.issues()).toMatchObject([{ open: false }]);

    const upgrade = await world.ship(edited("1.33", "1.34"));
    expect(world.planComment(upgrade.number)).toMatch(/```mermaid[^`]*control plane.*apps.*system/);
    expect(moto.upgrades).toEqual(["cluster 1.34", "apps 1.34", "system 1.34"]);

    const network = await world.approved(edited("10.0.0.0/16", "10.9.0.0/16"));
    expect(world.planComment(network)).toMatch(
      /aws_vpc\.this.*recreated.*cidr_block.*10\.0\.0\.0\/16.*10\.9\.0\.0\/16/,
    );
    expect(world.planComment(network)).toContain("/approve eks --allow-destroy");
    expect(github.gate(network).state).not.toBe("success");
  },
);
