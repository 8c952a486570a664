// The main step sets this while it may hold a lock, and clears it when it ends in good order.
if (process.env.STATE_job) await (await import("./post/main.ts")).main(process.env.STATE_job);

export {};
