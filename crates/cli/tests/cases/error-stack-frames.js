// Frames are named as V8 names them, and `Error.prepareStackTrace` sees the same facts.
const names = (error) => error.stack.split("\n").slice(1, 3).map((line) => line.replace(/ \(.*/, "").trim());
class Shop {
  constructor() {
    this.error = new Error();
  }
  open() {
    return new Shop().error;
  }
  static make() {
    return { run: () => new Error() }.run();
  }
}
console.log(names(new Shop().open()).join(), names(Shop.make()).join());

Error.prepareStackTrace = (error, sites) => sites;
const [inner, outer] = new Shop().open().stack;
console.log(inner.isConstructor(), inner.getFunctionName(), inner.getLineNumber(), inner.getThis());
console.log(outer.getTypeName(), outer.getMethodName(), outer.isToplevel());

// A hook may read the stack that it is making, and reshape the error under whoever asked.
Error.prepareStackTrace = (error) => {
  const first = error.stack.split("\n")[0];
  delete error.stack;
  delete error.message;
  error.other = 1;
  return first;
};
console.log(new Error("a").stack);
const error = Object.defineProperty(new Error("b"), "stack", { enumerable: true });
console.log(error.other, Object.keys(error).join());
