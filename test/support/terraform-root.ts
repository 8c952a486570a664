/**
 * A Terraform root of `terraform_data` resources, by name. A text is the resource's `input`, and `{ body }` its body.
 * Its state lies outside the checkout, where the spec of `clusterFiles` puts it.
 */
export function root(resources, more = "") {
  const blocks = Object.entries(resources).map(([name, value]) => {
    return `resource "terraform_data" "${name}" {\n  ${value.body ?? `input = ${JSON.stringify(value)}`}\n}\n`;
  });
  return [`terraform {\n  backend "local" {}\n}\n`, ...blocks, more].join("\n");
}
