// Checks that stores and deletions in a class's heritage and keys are strict, though the function around is not.
const frozen = Object.freeze({ x: 1 });
const attempts = [
  () => class extends (frozen.x = 2, Object) {},
  () => class { [frozen["x"]++]() {} },
  () => class { [delete frozen.x]() {} },
  () => class { [undeclared = 1]() {} },
  () => class { [NaN = 1]() {} },
  () => { with (frozen) class_ = class { [x = 1]() {} }; },
  () => { globalThis.known = 0; class C { [known = 1]() {} } frozen.x = 2; },
];
console.log(attempts.map((attempt) => { try { attempt(); return known; } catch (e) { return e.name; } }).join(" "));
