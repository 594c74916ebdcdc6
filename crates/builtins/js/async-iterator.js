// Asynchronous iteration over a synchronous iterator. https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects

/** @type {(iterator: any) => AsyncIterator<any>} */
const CreateAsyncFromSyncIterator = (() => {
  const PromiseConstructor = %Intrinsic("Promise");

  /** @param {unknown} value */
  const yielded = (value) => ({ value, done: false });
  /** @param {unknown} value */
  const finished = (value) => ({ value, done: true });

  /**
   * Calls one of the iterator's methods, and awaits the value in its result.
   * @param {object} iterator
   * @param {Function} method
   * @param {unknown[]} args
   * @param {boolean} closesOnRejection
   */
  function forward(iterator, method, args, closesOnRejection) {
    const result = args.length === 0 ? %Call(method, iterator) : %Call(method, iterator, args[0]);
    if (!%IsObject(result)) throw BadIteratorResult(result);
    const { done, value } = result;
    if (done || !closesOnRejection) {
      return %PerformPromiseThen(%PromiseResolve(PromiseConstructor, value), done ? finished : yielded, undefined);
    }
    /** @param {unknown} error */
    const abort = (error) => {
      throw AbortIterator(iterator, error);
    };
    try {
      return %PerformPromiseThen(%PromiseResolve(PromiseConstructor, value), yielded, abort);
    } catch (error) {
      return abort(error);
    }
  }

  // No script can reach an instance.
  class AsyncFromSyncIterator {
    /** @param {any} iterator */
    constructor(iterator) {
      this.$$iterator = iterator;
      this.$$next = iterator.next;
    }

    /** @param {unknown[]} args */
    next(...args) {
      try {
        return forward(this.$$iterator, this.$$next, args, true);
      } catch (error) {
        return %RejectedPromise(error);
      }
    }

    /** @param {unknown[]} args */
    return(...args) {
      try {
        const method = GetMethod(this.$$iterator, "return");
        if (method !== undefined) return forward(this.$$iterator, method, args, false);
        return %PromiseResolve(PromiseConstructor, finished(args.length === 0 ? undefined : args[0]));
      } catch (error) {
        return %RejectedPromise(error);
      }
    }

    /** @param {unknown[]} args */
    throw(...args) {
      try {
        const method = GetMethod(this.$$iterator, "throw");
        if (method !== undefined) return forward(this.$$iterator, method, args, true);
        CloseIterator(this.$$iterator);
        throw %TypeError("The iterator does not provide a 'throw' method");
      } catch (error) {
        return %RejectedPromise(error);
      }
    }
  }

  return (iterator) => new AsyncFromSyncIterator(iterator);
})();

%SetIntrinsic("CreateAsyncFromSyncIterator", CreateAsyncFromSyncIterator);

%Install(%Intrinsic("AsyncIteratorPrototype"), {
  [SymbolAsyncIterator]() {
    return this;
  },

  /** @this {any} */
  async [SymbolAsyncDispose]() {
    const method = GetMethod(this, "return");
    if (method !== undefined) await %Call(method, this);
  },
});
