/** One of a stage's outputs. */
export interface Output {
  /** JSON data. */
  value: unknown;
  /** As Terraform writes a type in JSON, such as `["set", "string"]`. */
  type?: unknown;
  sensitive: boolean;
}
