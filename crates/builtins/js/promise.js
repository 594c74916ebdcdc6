// The parts of `Promise` that are built on `then`. https://tc39.es/ecma262/#sec-promise-objects
{
  const PromiseConstructor = %Intrinsic("Promise");
  const AggregateErrorConstructor = %Intrinsic("AggregateError");

  /** @typedef {{ promise: any, resolve: Function, reject: Function }} Capability */

  /**
   * https://tc39.es/ecma262/#sec-newpromisecapability
   * @param {any} constructor
   * @returns {Capability}
   */
  const newCapability = (constructor) => {
    if (!%IsConstructor(constructor)) throw %TypeError(`${%Describe(constructor)} is not a constructor`);
    /** @type {any} */
    const capability = { promise: undefined, resolve: undefined, reject: undefined };
    capability.promise = new constructor((/** @type {unknown} */ resolve, /** @type {unknown} */ reject) => {
      if (capability.resolve !== undefined || capability.reject !== undefined) {
        throw %TypeError("Promise executor has already been invoked with non-undefined arguments");
      }
      capability.resolve = resolve;
      capability.reject = reject;
    });
    if (!%IsCallable(capability.resolve) || !%IsCallable(capability.reject)) {
      throw %TypeError("Promise resolve or reject function is not callable");
    }
    return capability;
  };

  /**
   * What the combinators share. `watch` subscribes to one input; it is given a function that records that input's
   * entry, once. `finish` gets all the entries.
   * @param {any} constructor
   * @param {Iterable<unknown>} inputs
   * @param {(input: any, record: (entry: unknown) => unknown, capability: Capability) => void} watch
   * @param {(entries: unknown[], capability: Capability, isSynchronous: boolean) => unknown} finish
   */
  const combine = (constructor, inputs, watch, finish) => {
    const capability = newCapability(constructor);
    /** @type {unknown[]} */
    const entries = [];
    let remaining = 1;
    /** @param {number} index */
    const recorder = (index) => (/** @type {unknown} */ entry) => {
      if (index < 0) return undefined;
      entries[index] = entry;
      index = -1;
      return --remaining === 0 ? finish(entries, capability, false) : undefined;
    };
    try {
      const toPromise = constructor.resolve;
      if (!%IsCallable(toPromise)) throw NotCallable(toPromise);
      for (const input of inputs) {
        const record = recorder(entries.length);
        %Append(entries, undefined);
        remaining++;
        watch(%Call(toPromise, constructor, input), record, capability);
      }
      if (--remaining === 0) finish(entries, capability, true);
    } catch (error) {
      %Call(capability.reject, undefined, error);
    }
    return capability.promise;
  };

  /**
   * @param {unknown[]} values
   * @param {Capability} capability
   */
  const resolveWithAll = (values, capability) => %Call(capability.resolve, undefined, values);

  /**
   * @param {unknown[]} reasons
   * @param {Capability} capability
   * @param {boolean} isSynchronous
   */
  const rejectWithAll = (reasons, capability, isSynchronous) => {
    const nothing = Iterating({ next: () => ({ value: undefined, done: true }) });
    const error = new AggregateErrorConstructor(nothing, "All promises were rejected");
    error.errors = reasons;
    // `combine` rejects with it, and so does not reject again if that throws.
    if (isSynchronous) throw error;
    return %Call(capability.reject, undefined, error);
  };

  %Install(PromiseConstructor, {
    /** @param {Iterable<unknown>} inputs */
    all(inputs) {
      return combine(this, inputs, (input, record, { reject }) => input.then(record, reject), resolveWithAll);
    },

    /** @param {Iterable<unknown>} inputs */
    allSettled(inputs) {
      return combine(
        this,
        inputs,
        (input, record) =>
          input.then(
            (/** @type {unknown} */ value) => record({ status: "fulfilled", value }),
            (/** @type {unknown} */ reason) => record({ status: "rejected", reason }),
          ),
        resolveWithAll,
      );
    },

    /** @param {Iterable<unknown>} inputs */
    any(inputs) {
      return combine(this, inputs, (input, record, { resolve }) => input.then(resolve, record), rejectWithAll);
    },

    /** @param {Iterable<unknown>} inputs */
    race(inputs) {
      return combine(
        this,
        inputs,
        (input, _record, { resolve, reject }) => input.then(resolve, reject),
        () => {},
      );
    },

    /**
     * @param {Function} callback
     * @param {unknown[]} args
     */
    try(callback, ...args) {
      const { promise, resolve, reject } = newCapability(this);
      let value;
      try {
        value = %CallSpread(callback, undefined, args);
      } catch (error) {
        reject(error);
        return promise;
      }
      resolve(value);
      return promise;
    },

    withResolvers() {
      return newCapability(this);
    },
  });

  %Install(%Intrinsic("PromisePrototype"), {
    /**
     * @this {any}
     * @param {unknown} onRejected
     */
    catch(onRejected) {
      return this.then(undefined, onRejected);
    },

    /**
     * @this {any}
     * @param {any} onFinally
     */
    finally(onFinally) {
      if (!%IsObject(this)) throw IncompatibleReceiver("Promise.prototype.finally", this);
      const constructor = %SpeciesConstructor(this, PromiseConstructor);
      if (!%IsCallable(onFinally)) return this.then(onFinally, onFinally);
      return this.then(
        (/** @type {unknown} */ value) => %PromiseResolve(constructor, onFinally()).then(() => value),
        (/** @type {unknown} */ reason) =>
          %PromiseResolve(constructor, onFinally()).then(() => {
            throw reason;
          }),
      );
    },
  });

  DefineToStringTag(%Intrinsic("PromisePrototype"), "Promise");
}
