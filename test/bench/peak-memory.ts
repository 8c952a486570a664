/** Arguments with which Node prints its peak resident size, in kB, as the last line of its stderr. */
export const PRINT_PEAK_MEMORY = [
  "--import",
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))',
];
