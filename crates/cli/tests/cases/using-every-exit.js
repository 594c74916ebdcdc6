// Checks that resources are disposed in reverse on every way out of a scope, in code that gets hot.
let log = "";
const resource = (name, fails) => ({ [Symbol.dispose]() { log += name; if (fails) throw name; } });
function leave(how) {
  outer: for (using a of [resource("a"), resource("b")]) {
    using c = resource("c", how === 4), none = null;
    for (using d = resource("d"); ; ) {
      if (how === 0) continue outer;
      if (how === 1) break outer;
      if (how === 2) return log += "r";
      throw "body";
    }
  }
}
function trace(how) {
  log = "";
  try { leave(how); } catch (e) { log += e instanceof SuppressedError ? `(${e.error} over ${e.suppressed})` : `(${e})`; }
  return log;
}
for (let i = 0; i < 2000; i++) trace(i % 5);
console.log([0, 1, 2, 3, 4].map(trace).join(" "));

async function* steps() {
  await using a = { async [Symbol.asyncDispose]() { await 0; log += "A"; } };
  using b = resource("b");
  yield 1;
}
(async () => {
  log = "";
  for await (const step of steps()) break;
  console.log(log);
})();
