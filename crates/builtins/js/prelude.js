// What the library's files share. They run as one strict script, so each keeps its own names in a block.
//
// A property whose name starts with `$$` is an internal slot: no script can see it, and it is never inherited.
// Nothing here may depend on a prototype that a script can patch, which rules out `for...of`, spread and array
// methods on internal data.

const {
  asyncDispose: SymbolAsyncDispose,
  asyncIterator: SymbolAsyncIterator,
  dispose: SymbolDispose,
  hasInstance: SymbolHasInstance,
  isConcatSpreadable: SymbolIsConcatSpreadable,
  iterator: SymbolIterator,
  match: SymbolMatch,
  matchAll: SymbolMatchAll,
  replace: SymbolReplace,
  search: SymbolSearch,
  species: SymbolSpecies,
  split: SymbolSplit,
  toPrimitive: SymbolToPrimitive,
  toStringTag: SymbolToStringTag,
  unscopables: SymbolUnscopables,
} = %Intrinsic("Symbol");

// The attribute bits of `%DefineValue`.
const WRITABLE = 1;
const ENUMERABLE = 2;
const CONFIGURABLE = 4;

/**
 * @param {unknown} value
 * @returns {TypeError}
 */
function NotCallable(value) {
  return %TypeError(`${%Describe(value)} is not a function`);
}

/**
 * @param {string} method
 * @param {unknown} receiver
 * @returns {TypeError}
 */
function IncompatibleReceiver(method, receiver) {
  return %TypeError(`Method ${method} called on incompatible receiver ${%Describe(receiver)}`);
}

/**
 * @param {unknown} result
 * @returns {TypeError}
 */
function BadIteratorResult(result) {
  return %TypeError(`Iterator result ${%Describe(result)} is not an object`);
}

/**
 * https://tc39.es/ecma262/#sec-getmethod
 * @param {any} value
 * @param {PropertyKey} key
 * @returns {Function | undefined}
 */
function GetMethod(value, key) {
  const method = value[key];
  if (method === undefined || method === null) return undefined;
  if (!%IsCallable(method)) throw NotCallable(method);
  return method;
}

/**
 * https://tc39.es/ecma262/#sec-iteratorclose, for a normal completion.
 * @param {object} iterator
 */
function CloseIterator(iterator) {
  const method = GetMethod(iterator, "return");
  if (method === undefined) return;
  const result = %Call(method, iterator);
  if (!%IsObject(result)) throw BadIteratorResult(result);
}

/**
 * Closes an iterator because of `error`, and returns that for the caller to throw.
 * @param {object} iterator
 * @param {unknown} error
 * @returns {unknown}
 */
function AbortIterator(iterator, error) {
  try {
    CloseIterator(iterator);
  } catch {
    // The first error wins.
  }
  return error;
}

/**
 * @param {object} target
 * @param {string} tag
 */
function DefineToStringTag(target, tag) {
  %DefineValue(target, SymbolToStringTag, tag, CONFIGURABLE);
}

/** @this {{ $$iterator: Iterator<any> }} */
function WrappedIterator() {
  return this.$$iterator;
}

/**
 * Lets `for...of` run an iterator that is already open, with no look at any prototype but the iterator's.
 * @param {Iterator<any>} iterator
 * @returns {Iterable<any>}
 */
function Iterating(iterator) {
  const iterable = { $$iterator: iterator, [SymbolIterator]: WrappedIterator };
  return /** @type {any} */ (iterable);
}
