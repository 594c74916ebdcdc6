// Waiters wake in the order that they came, and time out in the order of their deadlines.
const cells = new Int32Array(new SharedArrayBuffer(8));
const wait = (name, index, timeout) =>
  Atomics.waitAsync(cells, index, 0, timeout).value.then((outcome) => console.log(name, outcome));
wait("slow", 1, 300);
wait("first", 0);
wait("quick", 1, 100);
wait("second", 0);
wait("never", 0);
console.log(Atomics.notify(cells, 0, 2), Atomics.wait(cells, 0, 1), Atomics.wait(cells, 0, 0, 0));
