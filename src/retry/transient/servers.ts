import { defineKinds, httpStatus } from "../define-kinds.ts";

export const SERVER_ERRORS = defineKinds("transient", {
  "too many requests": [
    httpStatus("429"),
    /throttl(?:ing|ed)(?:Exception|Error)?\b|rate exceeded|RequestLimitExceeded|too[ _]?many[ _]?(?:requests|updates|connections)/,
    /\bSlow ?Down\b|ThroughputExceeded|\brate.limit(?:ed|ing| reached)|secondary rate limit|abuse detection/,
    /rate limit .{0,40}(?:reached|exceeded)|(?:reached|exceeded|hit) .{0,40}rate.limit|too (?:frequent|quickly|rapidly)|request rate/,
  ],
  "a server error": [
    httpStatus("408|499|500|502|503|504|52[0-79]|530"),
    /bad[ _]?gateway|gateway[ _]?time-?out|service[ _]?(?:is )?(?:temporarily |currently )?unavailable|internal[ _]?ser(?:ver|vice)[ _]?error/,
    /\bInternal[ _]?(?:Failure|Exception)|\bInternal(?:_?Error|\w{1,20}(?:Error|Exception))|backend ?(?:error|failed)/,
    /Request[ _]?Time-?out|\binternal error(?:\.|$|,)|(?:an|encountered|unexpected|transient) internal (?:\w+ )?(?:error|failure|issue)/,
    /internal error (?:has occurred|encountered)|\b(?:Service(?:Failure|Exception|Fault)|Server(?:Error|Timeout|Exception|Busy|Internal))\b/,
    /unable to give you a response|\b5\d\d (?:server|proxy) error|server (?:has )?(?:encountered an error|erred)|on our (?:end|side)/,
    /(?:server|service|system|backend|API) is (?:too |currently )?(?:busy|overloaded)|under(?:going)? maintenance|DependencyFailure/,
    // gRPC's codes, by name and as Google's operations number them.
    /code = (?:Unavailable|Internal|Aborted)\b|error code (?:10|13|14), message|\b1[34] (?:INTERNAL|UNAVAILABLE):/,
    /(?:status|code|reason)["':= ]{1,4}(?:INTERNAL|UNAVAILABLE|ABORTED)["',]|generic::(?:internal|unavailable|aborted)/,
    // Hetzner's codes.
    /\((?:server_error|service_error|unknown_error|(?:robot_)?unavailable|maintenance|timeout)[,)]/,
  ],
  "the server asks for another try": [
    /(?:try|retry|resubmit)(?:ing)?(?: (?:again|it|(?:the|your|this) \w+)){0,2} (?:later|shortly|soon|after|once|when|at a later|in (?:a|\d+|some|few)\b)/,
    /please retry(?! your request (?:by|with)\b)|retry this operation|(?:can|may|should) be retried|safe to retry|retry-after|with exponential backoff/,
    /\bwait (?:for |until |a |some |\d+ )?.{0,100}(?:(?:and|then) (?:re)?try|before (?:re)?(?:try|attempt|start|mak|submit|perform|creat))/,
    /please try (?:(?:your|the|this) \w+ )?again(?! (?:with|using|by))|(?:completed|processed|performed|fulfilled) at this time/,
    /(?:transient|temporary|intermittent) (?:\w+ )?(?:error|failure|issue|problem|state|condition)|temporarily (?:un|not)/,
    /(?:may|can|might) take (?:up to )?(?:a few|several|some|\d+) (?:time|seconds|minutes)/,
  ],
  "insufficient capacity": [
    /Insufficient\w*Capacity|RESOURCE_POOL_EXHAUSTED|STOCKOUT|\b(?:Zonal)?AllocationFailed|UnfulfillableCapacity/,
    /does not have enough resources available|\((?:resource_unavailable|placement_error|no_space_left_in_location)/,
    /Overconstrained\w*AllocationRequest|CapacityHeavyUsage|not have sufficient .{0,40}capacity|experiencing (?:high|heavy)/,
    /out of (?:host )?(?:capacity|stock)|(?:insufficient|not enough|no spot) capacity|capacity.not.available|no valid host was found/,
  ],
});
