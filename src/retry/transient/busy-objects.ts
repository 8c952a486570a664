import { defineKinds, httpStatus } from "../define-kinds.ts";

/** States that an object leaves by itself: those of most clouds, then OpenNebula's. */
const PASSING_STATE =
  String.raw`(?:(?:creat|updat|upgrad|modify|delet|(?:de)?provision|pend|scal|(?:re)?start|stopp|attach|detach|reconcil|initializ|` +
  String.raw`terminat|resiz|migrat|reboot|configur|activat|associat|repair|restor|process|build|power|spawn|back|drain)ing(?:[_-]\w+)?` +
  String.raw`|\w+_IN_PROGRESS|in_?progress|accepted|transition\w*` +
  String.raw`|(?:LCM_INIT|LOCKED|CLONE|CLONING|DEPLOYING|COOLDOWN|PROLOG|BOOT|EPILOG|HOTPLUG|SHUTDOWN|DISK_RESIZE)(?!\w*FAIL)\w*)`;
const QUOTE = String.raw`[\\'"[(]{0,2}`;
const USABLE_STATE =
  "(?:available|active|ready|running|succeeded|terminal|stable|valid|(?:the )?(?:correct|required|right))";

export const BUSY_OBJECTS = defineKinds("transient", {
  "another operation is running": [
    /(?:update|operation|action|request|change|task|job|deployment|upgrade|creation|deletion|modification)s?\b.{0,120}\bin[ -]progress/,
    /in[ -]progress .{0,60}operation|(?:Operation|Transaction|Update|Change|Deployment|Delete)s?_?In_?Progress|AnotherOperation/,
    /is currently (?:upgrading|creating|deleting|updating|repairing|operating)|incompatible operation|(?:already|still) in progress/,
    /Operation ?(?:was )?(?:Aborted|Preempted|Superseded)|PriorRequestNotComplete|CanceledAndSuperseded|(?:preempted|superseded) by/,
    /already has a pending event|unable to queue the operation|there (?:is|are) (?:an? )?(?:pending|ongoing|outstanding)/,
    /another .{0,60}(?:is |are )(?:already |currently |still )?(?:in progress|running|ongoing|pending|active|underway|being)/,
    /(?:ongoing|pending|conflicting|outstanding) (?:\w+ ){0,2}(?:operation|request|action|task|transaction|modification)/,
    /(?:previous|prior|other|existing) (?:\w+ )?(?:operation|request|task|action)s? .{0,60}(?:complet|finish)/,
    /\b(?:is|are|was|resource|device|linode|server|currently|still) busy\b|\w(?:Is|_)Busy|(?:Resource|Service|Object|Entity)Busy/,
  ],
  "the object is locked": [
    httpStatus("423"),
    /\(locked[,)]|(?:server|volume|resource|instance|vm|database|object|disk) (?:\S+ )?(?:is )?(?:currently )?locked|locked by another/,
    /(?:could not|cannot|can't|unable to|failed to) (?:get|acquire|obtain) (?:\w+ ){0,3}(?:lock|lease)\b|can't lock file|lock wait timeout/,
    /LeaseAlreadyPresent|already a lease present|being used by another process|index\.lock|could not lock config file/,
  ],
  // A state that ends in failure, or that an object rests in, does not pass by itself.
  "the object is between two states": [
    new RegExp(
      String.raw`(?:unexpected|wrong|in|invalid|current|its|provisioning) ?(?:\w+_)?(?:state|status)(?: is| of)?:? (?!${QUOTE}\w*ROLLBACK)${QUOTE}${PASSING_STATE}\b`,
    ),
    new RegExp(
      String.raw`\bin (?:an? |the )?${QUOTE}${PASSING_STATE}[\\'"\])]{0,2} (?:provisioning )?(?:state|status)`,
    ),
    new RegExp(
      String.raw`\b(?:is (?:currently|still)|(?:while|because) it is|(?:state|status) is) ${QUOTE}${PASSING_STATE}\b`,
    ),
    new RegExp(
      String.raw`(?:not|n't|must be|needs to be) (?:currently |yet )?in (?:an? |the )?(?:(?:state|status) )?${QUOTE}${USABLE_STATE}\b(?:\S{0,2} (?:provisioning )?(?:state|status)|[\\'",])`,
    ),
    /\b(?:is|are|currently|still|already) being (?:created|updated|modified|deleted|provisioned|upgraded|processed|configured|moved|resized|restored|attached|detached|enabled|removed)/,
    /not (?:yet|fully) (?:been )?(?:ready|available|active|provisioned|created|initiali[sz]ed|started|running|complete|finished|established|registered|synced|propagated|reachable)/,
    /not (?:been )?(?:ready|available|active|in sync|provisioned|created|initiali[sz]ed|started|running|completed?|finished|established) yet/,
    /(?:cluster|status|\bis|\bare) not (?:ready|active)\b|is not (?:ready|available) for (?:mod|upd|del|use|conn|this op)/,
    /Invalid(?:DB|Cache|Replication|Cluster)\w*State|Incorrect\w*(?:State|Status)\b|NotInSucceededState|\wNotReady|\w_NOT_READY/,
    /\bPENDING_(?:CREATE|UPDATE|DELETE|GENERATION)|is immutable and cannot be updated|ProvisioningState(?:Invalid|NotSucceeded)/,
  ],
  "a concurrent modification": [
    /concurrent ?(?:policy changes|modif|update|write|change|request|operation|edit|access|mutation|transaction)|concurrently/,
    /Etag ?(?:Mismatch|conflict)|etag .{0,80}(?:does not match|mismatch|stale)|invalid fingerprint|fingerprint does not match current/,
    /the object has been modified|operation cannot be fulfilled on|(?<!409 )\(conflict[,)]|ConflictingConcurrent|ConflictingOperation/,
    /OptimisticLock|StaleData|ConditionNotMet|\bdeadlock (?:detected|found|victim)|deadlocked|(?:much|transaction|lock) contention/,
    /(?:modified|changed|updated) (?:by another|since|in the meantime)|could not serialize access|concurrency (?:error|conflict|issue)/,
  ],
  "what used the object is still being deleted": [
    /DependencyViolation|resourceInUseByAnotherResource|VolumeInUse|\(resource_in_use|has (?:leases|ports) in use|DeleteConflict/,
    /delete (?:VPC with members|a project with resources)|attached to a Droplet|(?:servers|instances|resources) are (?:still )?attached/,
    /\bInUse\w+CannotBeDeleted|InUseCannotBeDeleted|NicReservedForAnotherVm|is (?:currently|still) in use|is already being used by/,
    /(?:delet|destroy|remov|detach)\w* .{0,300}(?:\bin use\b|InUse|being used|still (?:\w+ )?(?:using|uses|attached|associated|referenc|has|have|contains))/,
    /(?:delet|destroy|remov)\w* .{0,300}has (?:\w+ ){0,2}(?:dependen|associated|attached|active|mapped)|CannotDeleteResource/,
    /ports have an IP allocation|\((?:ip_not_available|no_subnet_available)/,
  ],
});
