// Sets this process's clock back by a year. A plan never replaces one that started later, so fixtures must lie in the
// past of every machine that loads them, also of one whose clock is behind the recording machine's.
const YEAR_MS = 365 * 24 * 60 * 60 * 1000;
const now = Date.now;
Date.now = () => now() - YEAR_MS;
