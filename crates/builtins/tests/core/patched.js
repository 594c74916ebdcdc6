// Poisons what a careless implementation would use on its own data.
const poison = () => same("poison", "untouched");
const shuffled = Array.from({ length: 100 }, (_, i) => (i * 37) % 100);
const inputs = (function* () {
  yield 1;
  yield Promise.resolve(2);
})();
for (const key of [0, 1, 2, "below", "start", "promise", "resolve"]) {
  Object.defineProperty(Object.prototype, key, { __proto__: null, get: poison, set: poison });
}
Array.prototype.push = Array.prototype[Symbol.iterator] = Function.prototype.call = Function.prototype.apply = poison;

const descending = shuffled.sort((a, b) => b - a);
same(descending[99], 0);
same([3, 1, 2].toSorted().flatMap((x) => [x, x]).filter((x) => x > 1).join(), "2,2,3,3");
same(Object.groupBy([1, 2, 3].values(), (x) => x % 2)[1].join(), "1,3");
same([1, 2, 3].values().drop(1).map((x) => x * 2).toArray().join(), "4,6");
Promise.all(inputs).then((values) => same(values.join(), "1,2"));
