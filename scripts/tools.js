// Installs the named tool groups, or all of them, into the cache: node scripts/tools.js [GROUP...]
import { groups } from "./tools/groups.js";
import { installTools } from "./tools/install.js";

const named = process.argv.slice(2);
try {
  await installTools(named.length > 0 ? named : Object.keys(groups));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
