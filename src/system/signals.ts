/** Aborts on the first SIGINT or SIGTERM. Later ones are ignored: an engine must get exactly one SIGINT. */
export function listenForCancel(onCancel: () => void): AbortSignal {
  const controller = new AbortController();
  const cancel = () => {
    if (!controller.signal.aborted) onCancel();
    controller.abort();
  };
  process.on("SIGINT", cancel).on("SIGTERM", cancel);
  return controller.signal;
}
