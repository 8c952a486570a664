import { defineKinds } from "../define-kinds.ts";

/** Transient errors that read like permanent ones, so they are matched first. */
export const TRANSIENT_EXCEPTIONS = defineKinds("transient", {
  "two inits shared a plugin cache": [/it is still not detected in|text file busy/],
  "a request rate quota": [
    /quota.{0,250}\bper[ _-]?(?:min|second|100[ _]?seconds)|rate[ _]?(?:limit|quota)[ _]?exceeded|retry quota exceeded/,
    /exceeded rate limits|(?:Concurrent|Bandwidth|Throughput|Call|Frequency)\w*LimitExceeded|request limit exceeded/,
    /(?:number of|too many|limit (?:of|for|on)) (?:\w+ ){0,2}(?:concurrent|simultaneous|mutating|parallel|pending|in.flight)\b/,
    /LimitExceeded.{0,200}(?:simultaneously|concurrent|at (?:a|the same) time|too (?:many requests|frequent))/,
  ],
  "a new identity has not propagated yet": [
    /(?:role|principal) .{0,150}(?:cannot|could not|can't) be assumed|invalid IAM instance profile|invalid principal in policy/,
    /error in role params|specified principalArn is invalid: invalid principal|has no associated IAM roles/,
    // A service tried the role that it was given. The caller's own login is worded otherwise.
    /(?:Invalid\w+|Validation\w+|Client)(?:Exception|Value|Error)?: .{0,120}(?:unable to|not able to|cannot|could not|failed to|not authorized to) (?:perform:? )?(?:assume|sts:AssumeRole)/,
    /unable to assume (?:role and validate|the service.linked role)|policy contains a statement with one or more invalid principals/,
    /(?:execution|provided|given|specified|IAM) role .{0,100}(?:does not|doesn't) (?:have|include) (?:\w+ ){0,2}permissions?/,
    /make sure .{0,40}execution role ha(?:s|ve) permission|backing application of the service principal/,
    /role ARN (?:value )?is invalid or|make sure .{0,60}you have given .{0,40}permission|role .{0,60}is not (?:yet )?assumable/,
    /PrincipalNotFound|identity pool does not exist|if you enabled this API recently|API has not been used in project/,
    /service account \S+ (?:does not exist|(?:was )?not found)|permission 'iam\.serviceAccounts\.get' denied|verify if principal exists/,
    /gserviceaccount\.com'? is invalid or non-existent|unable to retrieve P4SA|does not reference a valid application object/,
    /principal \S+ does not exist in the directory|replication delay|(?:role|permissions?|changes?) .{0,80}propagat(?:e|ed|ion)\b/,
    /value \S+ for parameter iamInstanceProfile\.\w+ is invalid|KMS key is invalid for CreateGrant/,
  ],
  "credentials expired, and setup renews them": [
    /ExpiredToken|ExpiredAuthenticationToken|RequestExpired|token (?:included in the request )?(?:is|has) expired/,
    /token[ _]expired|expired token|signature expired|token expiry time|is stale to sign-in|credentials (?:have )?expired/,
    /AADSTS700024|assertion is not within its valid time range|IDPCommunicationError|couldn't retrieve verification key/,
  ],
  "a certificate is newer than the clock": [/not yet valid: current time \S+ is before|token used before issued/],
  // Kubernetes answers so to an expired token too. A registry's or a cloud's 401 is worded otherwise.
  "the API server rejected the token, and the next attempt gets a new one": [
    /(?:^|^Error |(?<!401): )Unauthorized(?:$|[.,]| (?!\(|access|to|client|request|user|operation))/,
    /asked for the client to provide credentials|must be logged in to the server/,
  ],
  "a webhook is not serving yet": [
    /failed (?:calling|to call) (?:admission )?webhook|conversion webhook .{0,200}failed/,
  ],
  "the cluster is still starting or deleting objects": [
    /because it is being terminated|object is being deleted|serviceaccount "default" not found|error looking up service account/,
    /not yet ready to handle request|status unknown for quota|caches not synchronized|no API token found for service account/,
    /because it is being deleted|while custom resource definition is terminating|error cordoning node: nodes \S+ not found/,
    /timed out waiting for (?:the )?caches? to sync|unable to find annotation openshift\.io/,
  ],
  "the name is held by an object that is being deleted": [
    /already ?exists.{0,150}(?:being deleted|is deleting|deletion (?:is )?in progress)|QueueDeletedRecently|BeingDeleted/,
  ],
  "the cloud marks the error as retryable": [
    /\bRetr(?:y|i)ableError|AKS encountered an internal error|"retr(?:y|i)?able": ?true|(?<!non-)\bretryable error occur/,
    /\bTransient(?:Error|Failure)|google\.rpc\.RetryInfo/,
  ],
});
