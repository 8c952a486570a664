import { OBJECTS } from "./cloud.ts";
import type { Thread } from "./github.ts";
import type { Random } from "./random.ts";
import type { World } from "./world.ts";

/** Asks for partial plans. The usual checks judge them: only what was shown is applied, and the rest stays in sight. */
export class Parts {
  /** With no `random`, nobody asks for one. */
  constructor(
    private readonly world: World,
    private readonly random?: Random,
  ) {}

  /** The target may match nothing. Gives whether anybody asked. */
  mayAsk(thread: Thread, odds: number): boolean {
    const { random, world } = this;
    if (!random?.chance(odds)) return false;
    const [cluster, stage] = random.pick(world.stages).split("/");
    const target = `--target ${world.cloud.addressOf(random.pick(OBJECTS))}`;
    const flags = random.pick([target, target, `--stage ${stage}`, `--stage ${stage} ${target}`]);
    world.people.comment(thread, "dev", `/plan ${world.nameOf(cluster)} ${flags}`);
    return true;
  }

  /** What a target can match in a stage, though it does not change. */
  addressesIn(stage: string): string[] | undefined {
    const { cloud } = this.world;
    const keys = this.random && [...cloud.objects.keys()].filter((key) => key.startsWith(`${stage}/`));
    return keys?.map((key) => cloud.addressOf(key));
  }
}
