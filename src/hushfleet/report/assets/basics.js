// What every page's script begins with.

const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, index) => from + index);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const format = (value) =>
  value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
const element = (id) => document.getElementById(id);
const plural = (count, noun) => `${format(count)} ${noun}${count === 1 ? "" : "s"}`;
const bitOf = (bytes, index) => (bytes[index >> 3] >> (7 - (index & 7))) & 1;

function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
}
