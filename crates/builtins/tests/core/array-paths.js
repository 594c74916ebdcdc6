// Applies the same random operations to an array and to a proxy of one, which has no bulk paths.
let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const values = [0, -0, 1, 0.5 + 0.5, 2.5, NaN, "a", "x".repeat(30) + "y".repeat(30), undefined, null, 5n, {}];
const value = () => values[below(values.length)];
const index = () => below(50) - 20;
const several = () => Array.from({ length: below(5) }, value);
const operations = Object.entries({
  at: () => [index()],
  concat: () => [several(), value(), [, 1]],
  copyWithin: () => [index(), index(), index()],
  fill: () => [value(), index(), index()],
  includes: () => [value(), index()],
  indexOf: () => [value(), index()],
  join: () => [],
  lastIndexOf: () => [value(), index()],
  pop: () => [],
  push: several,
  reverse: () => [],
  shift: () => [],
  slice: () => [index(), index()],
  sort: () => [],
  splice: () => [index(), below(5), ...several()],
  unshift: several,
});

function sameResult(actual, expected) {
  if (!Array.isArray(expected)) return same(actual, expected);
  same(actual.length, expected.length);
  for (let i = 0; i < expected.length + 4; i++) {
    same(i in actual, i in expected);
    same(actual[i], expected[i]);
  }
}

for (let round = 0; round < 40; round++) {
  const dense = new Array(below(8));
  const generic = new Proxy(new Array(dense.length), {});
  for (let step = 0; step < 60; step++) {
    const [name, makeArguments] = operations[below(operations.length)];
    const args = makeArguments();
    sameResult(dense[name](...args), generic[name](...args));
    sameResult(dense, generic);
  }
}
