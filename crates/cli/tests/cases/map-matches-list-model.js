// Random edits to a Map, with live iterators, against a list that never compacts.
let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const objects = Array.from({ length: 300 }, (_, i) => (i % 2 ? {} : Symbol()));
const keyOf = (n) => [n, n + 0.5, "key number " + n + " of several", BigInt(n) << 70n, objects[n]][n % 5];

const map = new Map();
const list = [];
const places = [];
const iterators = [];
let mismatches = 0;
for (let step = 0; step < 200000; step++) {
  const phase = (step / 2500) | 0;
  const n = random(phase % 3 ? 300 : 12);
  const place = list[places[n]] ? places[n] : -1;
  if (map.get(keyOf(n)) !== (place < 0 ? undefined : list[place].value)) mismatches++;
  if (random(20000) === 0) {
    map.clear();
    list.fill(undefined);
  } else if (random(20) < (phase % 2 ? 19 : 4)) {
    if (map.delete(keyOf(n)) !== place >= 0) mismatches++;
    if (place >= 0) list[place] = undefined;
  } else {
    map.set(keyOf(n), step);
    list[(places[n] = place < 0 ? list.length : place)] = { value: step };
  }
  if (random(8) === 0) {
    const which = random(16);
    const cursor = (iterators[which] ??= { real: map.values(), at: 0 });
    while (cursor.at < list.length && !list[cursor.at]) cursor.at++;
    const { value, done } = cursor.real.next();
    if (value !== list[cursor.at++]?.value) mismatches++;
    if (done) iterators[which] = undefined;
  }
}
console.log(mismatches, map.size === list.filter(Boolean).length);
