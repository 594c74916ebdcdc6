// Checks the edges of the runtime's shortcuts against what the general paths give.
const names = (object) => { const all = []; for (const name in object) all.push(name); return all.join(); };
const base = { a: 1, hidden: 2, 3: 3, b: 4 };
const derived = Object.create(base, { hidden: { value: 0 }, b: { value: 5, enumerable: true } });
console.log(names(derived), names(Object.assign(Object.create(derived), { 3: 0, z: 1 })));

// A transition that another object took must not extend a closed one.
const open = { p: 1 }, closed = Object.preventExtensions({ p: 1 });
console.log(Reflect.set(open, "q", 2), Reflect.set(closed, "q", 2), "q" in closed);

const sealed = Object.seal([1, 2, 3]), plain = [1, 2, 3];
console.log(Reflect.set(sealed, "length", 1), sealed.length, Reflect.set(plain, "length", 1), plain.length);

let wrong = 0;
for (let length = 0; length < 140; length++) {
  for (const unit of ["x", "\u20ac"]) {
    const text = Array.from({ length }, (_, i) => (i === length >> 1 ? unit : String(i % 10))).join("");
    if (`<${text}|${length}>` !== ["<", text, "|", length, ">"].join("")) wrong++;
    if (length > 0 && text === text.replace(unit, "y")) wrong++;
    if (JSON.parse(JSON.stringify([text + '"']))[0] !== text + '"') wrong++;
  }
}
console.log(wrong, `${1}a${2}b${3}c${4}d${5}e${6}f${7}g${8}h${9}i${10}j${11}k${12}l${13}`);

// A predicted key matches only its own spelling.
console.log(JSON.stringify(JSON.parse('[{"a\\\\n":1},{"a\\n":2},{"ab":3},{"abc":4},{"a":5},{"\\u0061":6}]')));

function Animal() {}
const behindProxy = Object.create(new Proxy({}, { getPrototypeOf: () => Animal.prototype }));
console.log([new Animal(), {}, behindProxy, 1].map((value) => value instanceof Animal).join());

const Big = new Function(Array.from({ length: 600 }, (_, i) => `this.p${i} = ${i};`).join(""));
console.log([new Big(), new Big()].map((big) => Object.values(big).reduce((a, b) => a + b)).join());

// A dictionary that is cached again after many refusals still sees each change.
const table = Object.create(null), read = () => table.late;
for (let i = 0; i < 300; i++) { table["k" + i] = i; read(); }
for (let i = 0; i < 5000; i++) read();
table.late = "seen";
console.log(read(), 2 ** 31, 2 ** 1023 === 2 ** 1022 * 2, 2 ** 1024, 2 ** -1);
