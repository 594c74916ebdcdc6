// Makes seeded random functions, calls each with values that change type midway, and prints a hash of all that happened.
// Every tier must print the same. Arguments: the first seed, how many programs, and "show" to print them.
const [first = 1, count = 300] = process.argv.slice(2, 4).map(Number);
let state;
const below = (n) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % n;
const pick = (list) => list[below(list.length)];

const variable = () => pick(["a", "b", "c", "x", "y", "z"]);
const literal = () => pick(["0", "1", "-1", "2", "7", "31", "255", "0.5", "-0", "2147483647", "-2147483648", "4294967295", "1e10", "NaN"]);
const index = () => pick(["0", "1", "i & 3", "i", `${variable()} & 7`]);
function expression(depth) {
  if (depth <= 0) return pick([variable, variable, variable, literal, () => "i", () => pick(["o.p", "o.q", "kept", "shared"])])();
  const e = () => expression(depth - 1 - below(2));
  return pick([
    () => `(${e()} ${pick(["+", "-", "*", "/", "%", "+", "-"])} ${e()})`,
    () => `(${e()} ${pick(["+", "-", "*"])} ${e()})`,
    () => `(${e()} ${pick(["&", "|", "^", "<<", ">>", ">>>"])} ${e()})`,
    () => `((${e()} + ${e()} + ${e()}) ${pick(["| 0", ">>> 0"])})`,
    () => `(${e()} ${pick(["<", "<=", ">", ">=", "==", "===", "!=", "!=="])} ${e()})`,
    () => `(${pick(["-", "~", "!", "+"])} ${e()})`,
    () => `(${e()} ? ${e()} : ${e()})`,
    () => `(${e()} ${pick(["&&", "||", "??"])} ${e()})`,
    () => `Math.${pick(["abs", "floor", "ceil", "sqrt", "clz32", "round"])}(${e()})`,
    () => `Math.${pick(["min", "max", "imul"])}(${e()}, ${e()})`,
    () => `${pick(["list", "ints", "words", "floats", "bytes", "text"])}[${index()}]`,
    () => pick(["list.length", "ints.length", "list.pop()", "Array.isArray(a)", "o.method(i)", "o.computed", "(o instanceof Point)", "text.charCodeAt(i & 3)"]),
    () => `${pick(["twice", "risky", "rest", "forward", "meddle"])}(${e()}, ${e()})`,
    () => `new ${pick(["Point", "Derived"])}(${e()}, ${e()}).${pick(["p", "q", "computed", "method(1)"])}`,
    () => pick([`({ u: ${e()}, v: ${e()} }).u`, `[${e()}, ${e()}][${below(3)}]`, `(() => ${e()})()`, `twice.call(o, ${e()})`]),
    () => pick([`${variable()}++`, `--${variable()}`, `(${variable()} = ${e()})`, `(typeof ${e()} === "number")`]),
  ])();
}
function statement(depth) {
  const e = () => expression(1 + below(3));
  const block = () => Array.from({ length: 1 + below(3) }, () => statement(depth - 1)).join(" ");
  const simple = [
    () => `${variable()} = ${e()};`,
    () => `${variable()} ${pick(["+=", "-=", "*=", "|=", "^="])} ${e()};`,
    () => `${pick(["o.p", "o.q", "o.r", "kept", "shared"])} = ${e()};`,
    () => `${pick(["list", "ints", "words", "floats", "bytes"])}[${index()}] = ${e()};`,
    () => `note(${e()});`,
    () => `if (list.length < 12) list.push(${e()});`,
    () => `[x, y] = [${e()}, ${e()}];`,
    () => `{ const t = new Point(${e()}, 1); t.q = ${e()}; z = ${e()}; ${pick(["note(t.q)", "if (i > 40) note(t)", "y = t.p"])}; }`,
  ];
  const nested = [
    () => `if (${e()}) { ${block()} } else { ${block()} }`,
    () => `for (let j = 0; j < 3; j++) { ${block()} if (${e()}) ${pick(["break", "continue"])}; note(j); }`,
    () => `for (const v of list) { x = v; ${block()} if (${e()}) break; }`,
    () => `try { ${block()} } catch (error) { z = error; } finally { ${statement(0)} }`,
    () => `switch (${e()}) { case 0: ${block()} case 1: case 2: ${block()} break; case 3: case 4: y = 1; default: ${statement(0)} }`,
    () => `list.slice(0, 2).forEach((v) => { kept = v; note(${expression(1)}); });`,
  ];
  return pick(depth > 0 ? [...simple, ...nested] : simple)();
}

const PRELUDE = `
  class Point { constructor(p, q) { this.p = p; this.q = q; } method(n) { return this.p + n; } get computed() { return this.q; } }
  class Derived extends Point { #hidden = 3; constructor(p, q) { super(q, p); } method(n) { return this.#hidden * n; } }
  const twice = (n) => n * 2, rest = (...all) => all[1], risky = (n, m) => { if (n > 1000) throw 5; return m; };
  function forward() { return rest.apply(null, arguments); }
  const list = [1, 2, 3], ints = new Int32Array(8), words = new Uint32Array(8), floats = new Float64Array(8);
  const bytes = new Uint8ClampedArray(8), objects = [new Point(1, 2), new Derived(3, 4), { q: 1, p: 2, method: twice }];
  let shared = 0, calls = 0, text = "abcdefgh";
  function meddle(n) { if (++calls === 60) { Point.prototype.method = () => -1; list.length = 1; text = "€x" + text; } return n; }`;

function run(seed) {
  state = Math.imul(seed, 2654435761) >>> 0;
  const body = Array.from({ length: 1 + below(4) }, () => statement(2)).join("\n    ");
  const source = `${PRELUDE}
  return [objects, function (a, b, c, o, start) {
    let x = 1, y = 2.5, z = 0, kept = 0;
    for (let i = start; i < start + 4; i++) { ${body} if (typeof x === "string") x = y = z = a = b = c = kept = shared = 1; }
    note(x); note(y); note(z); note(kept); note(() => kept);
  }];`;
  if (process.argv[4] === "show") console.log(source);
  let hash = 0;
  const note = (value) => {
    const shown = typeof value === "object" && value ? `${value.p},${value.q}` : Object.is(value, -0) ? "-0" : `${typeof value}${value}`;
    for (let i = 0; i < Math.min(shown.length, 40); i++) hash = (Math.imul(hash, 31) + shown.charCodeAt(i)) | 0;
  };
  const [objects, program] = new Function("note", source)(note);
  const stages = [[0, 1, 2, 3, 100], [-1, -7, 0, 2147483647, 5], [0.5, -0, 3, 1e10, NaN], [undefined, null, true, "3", 1, { valueOf: () => 4 }]];
  for (let call = 0; call < 80; call++) {
    const stage = Math.floor(call / 20), values = stages[stage];
    try {
      program(pick(values), pick(values), pick(stages[0]), objects[below(stage + 1) % 3], call);
    } catch (error) {
      note(error instanceof Error ? error.name : error);
    }
  }
  return hash;
}

for (let seed = first; seed < first + count; seed++) console.log(seed, run(seed));
