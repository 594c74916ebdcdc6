// The global object's values, the links between the core intrinsics, and the attributes that differ from a method's.
{
  const global = %Intrinsic("Global");
  const { defineProperty, setPrototypeOf } = %Intrinsic("Object");

  %DefineValue(global, "globalThis", global, WRITABLE | CONFIGURABLE);
  %DefineValue(global, "undefined", undefined, 0);
  %DefineValue(global, "NaN", NaN, 0);
  %DefineValue(global, "Infinity", Infinity, 0);

  /** @param {string} name */
  const defineNamespace = (name) => {
    DefineToStringTag(%Intrinsic(name), name);
    %DefineValue(global, name, %Intrinsic(name), WRITABLE | CONFIGURABLE);
  };
  defineNamespace("Atomics");
  defineNamespace("JSON");
  defineNamespace("Math");
  defineNamespace("Reflect");

  defineProperty(%Intrinsic("FunctionPrototype"), SymbolHasInstance, { writable: false, configurable: false });
  defineProperty(%Intrinsic("SymbolPrototype"), SymbolToPrimitive, { writable: false });
  DefineToStringTag(%Intrinsic("SymbolPrototype"), "Symbol");

  /** @param {string} name */
  const linkFunctionKind = (name) => {
    const prototype = %Intrinsic(`${name}Prototype`);
    setPrototypeOf(%Intrinsic(name), %Intrinsic("Function"));
    defineProperty(prototype, "constructor", { writable: false });
    DefineToStringTag(prototype, name);
  };

  /** @param {string} name */
  const linkGeneratorKind = (name) => {
    const prototype = %Intrinsic(`${name}Prototype`);
    const functionPrototype = %Intrinsic(`${name}FunctionPrototype`);
    linkFunctionKind(`${name}Function`);
    %DefineValue(functionPrototype, "prototype", prototype, CONFIGURABLE);
    %DefineValue(prototype, "constructor", functionPrototype, CONFIGURABLE);
    DefineToStringTag(prototype, name);
  };
  linkFunctionKind("AsyncFunction");
  linkGeneratorKind("Generator");
  linkGeneratorKind("AsyncGenerator");

  /** @param {string} name */
  const linkErrorKind = (name) => {
    const prototype = %Intrinsic(`${name}Prototype`);
    %DefineValue(prototype, "name", name, WRITABLE | CONFIGURABLE);
    %DefineValue(prototype, "message", "", WRITABLE | CONFIGURABLE);
    if (name !== "Error") setPrototypeOf(%Intrinsic(name), %Intrinsic("Error"));
  };
  linkErrorKind("Error");
  linkErrorKind("AggregateError");
  linkErrorKind("EvalError");
  linkErrorKind("RangeError");
  linkErrorKind("ReferenceError");
  linkErrorKind("SuppressedError");
  linkErrorKind("SyntaxError");
  linkErrorKind("TypeError");
  linkErrorKind("URIError");
  %DefineValue(%Intrinsic("Error"), "stackTraceLimit", 10, WRITABLE | ENUMERABLE | CONFIGURABLE);

  %Install(%Intrinsic("Object"), {
    /**
     * https://tc39.es/ecma262/#sec-object.groupby
     * @param {Iterable<unknown>} items
     * @param {Function} callback
     */
    groupBy(items, callback) {
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const groups = %Create(null);
      let index = 0;
      for (const item of items) {
        const key = %ToPropertyKey(callback(item, index++));
        const group = groups[key];
        if (group === undefined) groups[key] = [item];
        else %Append(group, item);
      }
      return groups;
    },
  });
}
