// The main step sets `job` while it may hold a lock, and `gate` while it owes a status. It clears them when it ends well.
const { STATE_job: job, STATE_gate: gate } = process.env;
if (job || gate) await (await import("./post/main.ts")).runPost({ job, gate });

export {};
