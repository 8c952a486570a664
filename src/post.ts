// The main step sets this while it may hold a lock, and clears it when it exits cleanly.
if (process.env.STATE_job) await (await import("./post/main.ts")).runPost(process.env.STATE_job);

export {};
