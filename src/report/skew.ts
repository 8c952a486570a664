import type { SupportedSkew } from "../model/skew.ts";
import type { Formatter } from "./formatter.ts";

const CONDITIONS: Record<SupportedSkew["how"], string> = {
  "eks-rollback": "EKS rolls back only within 7 days of an upgrade. The nodes go first.",
  "chained-upgrade":
    "Cluster API goes through each minor version, if its ClusterClass lists them or has an upgrade plan.",
  "aks-skip": "AKS skips only from a version that is out of support, or under long-term support.",
};

export function describeSkew({ address, how, from, to }: SupportedSkew, format: Formatter): string {
  return `${format.code(address)} ${to < from ? "goes back" : "skips"} from 1.${from} to 1.${to}. ${CONDITIONS[how]}`;
}
