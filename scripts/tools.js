// Installs the named tool groups, or those of `npm test`, into the cache: node scripts/tools.js [GROUP...]
import { portableGroups } from "./tools/groups.js";
import { installTools } from "./tools/install.js";

const named = process.argv.slice(2);
try {
  await installTools(named.length > 0 ? named : portableGroups);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
