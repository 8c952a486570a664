import { defineKinds, httpStatus } from "../define-kinds.ts";

/** Words that blame the request, or that tell a person what to change. */
const BLAMES_THE_REQUEST = [
  /\binvalid\b(?! (?:state|status|character '))|\bmust\b|\bis required|missing required|not (?:supported|valid)|unsupported|malformed|pars(?:e|ing) (?:config|file|polic)|unknown field/,
  /\bexists\b|duplicate|already (?:been )?(?:taken|used|in use|owned|associated|attached|assigned|registered|defined|has)|unique|overlap|conflicts with|not ?empty/,
  /forbidden|denied|unauthori[sz]ed|permission|credential|authenticat|x509|quota|deprecated|no such file|syntax|immutable|field manager/,
  /(?:fix|correct|resolve|check|verify|choose|select|specify|change|remove|enable|install|run|use|ensure|sure)\b.{0,200}\b(?:try again|retry)/,
];

/** Weak signs of a passing fault. They are matched last, and count only where nothing blames the request. */
export const HINTS = defineKinds(
  "transient",
  {
    "a conflict with no lasting cause": [
      httpStatus("409|412"),
      /\b(?:409 Conflict|412 Precondition)|\b(?:Resource)?Conflict(?:Exception|Error)\b|code\W{1,3}Conflict\b|\(Conflict\)|ResourceInUse/,
    ],
    "words that say not now": [
      /\btry again\b|\bnot ready\b|\bin[ -]progress\b|\bbusy\b|\bat (?:this|the) (?:time|moment)\b|\bright now\b/,
      /currently (?:unavailable|not available|unable)|\b(?:is|are) unavailable|\btemporar(?:ily|y unavail)|not yet (?!support|implement)/,
      /(?:invalid|wrong|incorrect|inconsistent|bad) (?:\w+ )?state (?:for|to)|Invalid\w*State|in (?:its|the) current (?:state|status)/,
      /\bnot (?:healthy|responding|reachable|initiali[sz]ed)\b|\bunreachable\b(?!:)|\brace condition/,
    ],
    // An API server that is starting does not serve every path yet.
    "something is not up yet": [
      /(?:cannot|can't|could not|couldn't|unable to|failed to) (?:connect to|reach|dial|establish (?:a )?connection)/,
      /the server could not find the requested resource$|is the docker daemon running|failed to become (?:ready|healthy|available)/,
    ],
    "a machine failed to start, and the cloud names no cause": [
      /unexpected state 'ERROR', wanted target '\w+'(?:\. last error: %!s\(<nil>\))?$|created in the error state "ERROR"$/,
    ],
    "a client used up its own retries": [
      /giving up after \d+ attempt|(?:max(?:imum)?|exceeded|too many) (?:\w+ ){0,3}(?:retries|attempts)|(?:retries|attempts) (?:exhausted|exceeded)/,
      /failed after \d+ (?:attempts|retries|tries)|retry (?:limit|count) (?:exceeded|reached)/,
    ],
    "a request ended without an answer": [
      /context cancell?ed|request (?:was )?cancell?ed(?! The plugin)|(?:empty|no) response|response was nil|\bEOF$/,
      /invalid character '.' looking for beginning|unexpected end of JSON input|operation was cancell?ed|(?:network|connection|transport|communication) (?:error|failure|problem|issue)/,
      /handshake (?:failed|error)(?!: (?:ssh|tls|remote|knownhosts))|(?:unexpected|unknown) error (?:has )?occurred|something went wrong/,
    ],
  },
  BLAMES_THE_REQUEST,
);
