import * as z from "zod";

/** The minor version of `1.31`, `v1.31.2` or `1.31.1-do.0`. Nothing for words such as `stable`. */
export function minorOf(version: string | null | undefined): number | undefined {
  const minor = /^v?1\.(\d+)(?:$|[.+-])/.exec(version ?? "")?.[1];
  return minor === undefined ? undefined : Number(minor);
}

export function goesBack({ live, wanted }: { live?: string | null; wanted?: string | null }): boolean {
  return (minorOf(wanted) ?? Infinity) < (minorOf(live) ?? 0);
}

/** A step of a control plane that Kubernetes' policy forbids and its platform supports. It needs `--allow-skew`. */
export const supportedSkewSchema = z.object({
  address: z.string(),
  how: z.enum(["eks-rollback", "chained-upgrade", "aks-skip"]),
  /** Minor versions. */
  from: z.number(),
  to: z.number(),
});
export type SupportedSkew = z.infer<typeof supportedSkewSchema>;

/** The steps that none of these plans showed. */
export function findUnshownSkew(skew: SupportedSkew[], plans: { skew?: SupportedSkew[] }[]): SupportedSkew[] {
  const shown = plans.flatMap((plan) => plan.skew ?? []);
  return skew.filter(
    ({ address, from, to }) => !shown.some((one) => one.address === address && one.from === from && one.to === to),
  );
}
