import { defineKinds } from "../define-kinds.ts";

export const NOT_FOUND = String.raw`(?:not[ _]?(?:be )?found|(?:does not|doesn't) exist|NoSuch[A-Z]|(?:code|status|error)\W{1,3}404\b)`;

export const EVENTUAL_CONSISTENCY = defineKinds("transient", {
  "a new object cannot be read yet": [
    /couldn't find resource|was present, but now absent|eventual(?:ly)?.consisten/,
    new RegExp(
      String.raw`(?:waiting for|after (?:its )?creat|(?:just|newly|recently).created|polling after).{0,500}(?:${NOT_FOUND}|empty result)`,
    ),
    /(?:not ?found|unable to find|could not find|empty result).{0,100}(?:after (?:its )?creat|(?:just|newly|recently).created)/,
  ],
  "what it refers to was made a moment before": [
    /ReferencedResourceNotProvisioned|InvalidResourceReference|Request_ResourceNotFound|RoleDefinitionDoesNotExist/,
    /Invalid(?:Group|Route|Permission|Volume|Association|Attachment|\w+ID)\.NotFound|Gateway\.NotAttached|NatGatewayNotFound/,
    /\b(?:LoadBalancer|TargetGroup|Listener|ParentResource|DBSubnetGroup|MountTarget|RoleAssignment|AccessPoint)NotFound/,
    /(?:attach|put|tag|add)\w* .{0,200}(?:NoSuchEntity|NoSuchBucket)|principalArn could not be found|not[ _]attached[ _]to/,
    /does not have an associated load balancer|unable to validate the following destination|InsufficientS3BucketPolicy/,
  ],
});

/** The large clouds' codes. Their providers drop an object that is gone on refresh, so only a race makes them miss one. */
const NOT_FOUND_CODE = String.raw`(?:[a-z.]NotFound(?:Exception|Fault)?\b|NoSuch[A-Z]|googleapi: Error 404|StatusCode[=:] ?404|unexpected status 404)`;
const ACTION = "(?:^|Error:? |failed to |unable to )(?:when )?";
/** An ID that AWS made up, so nobody is likely to have typed it. */
const GENERATED_ID = String.raw`\b(?!ami-|snap-)[a-z]{1,12}-[0-9a-f]{8}(?:[0-9a-f]{9})?\b(?!-)`;

export const OWN_OBJECT_MISSING = defineKinds(
  "transient",
  {
    "the provider cannot find an object that it manages": [
      new RegExp(
        String.raw`${ACTION}(?:read|retriev|gett|describ|list|updat|modify|sett|tagg|delet)\w* .{0,500}${NOT_FOUND_CODE}`,
      ),
      new RegExp(String.raw`${GENERATED_ID}.{0,40}${NOT_FOUND}|${NOT_FOUND}.{0,60}${GENERATED_ID}`),
      /(?:unable to find|error finding) matching (?:\w+ ){0,3}(?:rule|route|association|attachment)/,
    ],
  },
  // A look-up of a name that somebody typed.
  [
    /\bdata\.\w+\.|data source|\b(?:files?|directory|path|state|backend|image|AMI|chart|module|provider|version|workspace|project|profile|executable)\b(?![/.=-])/,
  ],
);
