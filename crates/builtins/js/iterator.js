// `Iterator` and its helpers. https://tc39.es/ecma262/#sec-iterator-objects
{
  const IteratorConstructor = %Intrinsic("Iterator");
  const IteratorPrototype = %Intrinsic("IteratorPrototype");
  const { next: generatorNext, return: generatorReturn } = %Intrinsic("GeneratorPrototype");
  const { hasOwn } = %Intrinsic("Object");
  const { propertyIsEnumerable } = %Intrinsic("ObjectPrototype");
  const { isInteger } = %Intrinsic("Number");
  const { ownKeys } = %Intrinsic("Reflect");
  const hasInstance = %Intrinsic("FunctionHasInstance");

  /** An open iterator with its `next` already read, for `for...of` to run later. */
  class Source {
    /** @param {any} iterator */
    constructor(iterator) {
      this.$$iterator = iterator;
      this.$$next = iterator.next;
    }

    [SymbolIterator]() {
      return this;
    }

    next() {
      return %Call(this.$$next, this.$$iterator);
    }

    return() {
      CloseIterator(this.$$iterator);
      return this;
    }
  }

  const HelperPrototype = %Install(%Create(IteratorPrototype), {
    /** @this {any} */
    next() {
      const generator = this?.$$generator;
      if (generator === undefined) throw IncompatibleReceiver("Iterator Helper.prototype.next", this);
      this.$$unstarted = undefined;
      return %Call(generatorNext, generator);
    },

    /** @this {any} */
    return() {
      const generator = this?.$$generator;
      if (generator === undefined) throw IncompatibleReceiver("Iterator Helper.prototype.return", this);
      const unstarted = this.$$unstarted;
      this.$$unstarted = undefined;
      const result = %Call(generatorReturn, generator);
      if (unstarted !== undefined) CloseIterator(unstarted);
      return result;
    },
  });
  DefineToStringTag(HelperPrototype, "Iterator Helper");

  /**
   * @param {object | undefined} iterator What to close if the helper is closed before its generator starts.
   * @param {Generator} generator
   */
  const newHelper = (iterator, generator) => {
    const helper = %Create(HelperPrototype);
    helper.$$generator = generator;
    helper.$$unstarted = iterator;
    return helper;
  };

  /**
   * @param {string} method
   * @param {unknown} iterator
   */
  const checkReceiver = (method, iterator) => {
    if (!%IsObject(iterator)) throw %TypeError(`Iterator.prototype.${method} called on non-object`);
  };

  /**
   * @param {string} method
   * @param {any} iterator
   * @param {unknown} callback
   */
  const checkCallback = (method, iterator, callback) => {
    checkReceiver(method, iterator);
    if (!%IsCallable(callback)) throw AbortIterator(iterator, NotCallable(callback));
  };

  /**
   * @param {string} method
   * @param {any} iterator
   * @param {any} limit
   * @returns {number}
   */
  const toLimit = (method, iterator, limit) => {
    checkReceiver(method, iterator);
    try {
      const number = +limit;
      if (!(number > -1)) throw %RangeError(`${number} must be positive`);
      if (number >= 2 ** 53 && number !== Infinity) throw %RangeError(`${number} is not a safe integer`);
      return %ToInteger(number);
    } catch (error) {
      throw AbortIterator(iterator, error);
    }
  };

  /**
   * https://tc39.es/ecma262/#sec-getiteratorflattenable, less the check on primitives.
   * @param {any} value
   * @returns {any}
   */
  const openFlattenable = (value) => {
    const method = GetMethod(value, SymbolIterator);
    const iterator = method === undefined ? value : %Call(method, value);
    if (!%IsObject(iterator)) throw %TypeError(`${%Describe(iterator)} is not an iterator`);
    return iterator;
  };

  /** @type {(source: any, mapper: Function) => Generator} */
  const mapping = function* (source, mapper) {
    let index = 0;
    for (const value of source) yield mapper(value, index++);
  };

  /** @type {(source: any, predicate: Function) => Generator} */
  const filtering = function* (source, predicate) {
    let index = 0;
    for (const value of source) if (predicate(value, index++)) yield value;
  };

  /** @type {(source: any, mapper: Function) => Generator} */
  const flatMapping = function* (source, mapper) {
    let index = 0;
    for (const value of source) {
      const mapped = mapper(value, index++);
      if (!%IsObject(mapped)) throw %TypeError("Iterator.prototype.flatMap called on non-object");
      for (const inner of Iterating(openFlattenable(mapped))) yield inner;
    }
  };

  /** @type {(source: any, remaining: number) => Generator} */
  const taking = function* (source, remaining) {
    if (remaining === 0) {
      source.return();
      return;
    }
    for (const value of source) {
      yield value;
      if (--remaining === 0) return;
    }
  };

  /** @type {(source: any, remaining: number) => Generator} */
  const dropping = function* (source, remaining) {
    for (; remaining > 0; remaining--) {
      const result = source.next();
      if (!%IsObject(result)) throw BadIteratorResult(result);
      if (result.done) return;
    }
    for (const value of source) yield value;
  };

  /** @type {(iterables: unknown[], methods: Function[]) => Generator} */
  const concatenating = function* (iterables, methods) {
    for (let i = 0; i < iterables.length; i++) {
      for (const value of Iterating(%Call(methods[i], iterables[i]))) yield value;
    }
  };

  /**
   * @param {string} method
   * @param {any} iterator
   * @param {any} size
   */
  const checkSize = (method, iterator, size) => {
    checkReceiver(method, iterator);
    if (!isInteger(size)) throw AbortIterator(iterator, %TypeError(`${%Describe(size)} is not an integer`));
    if (size < 1 || size >= 2 ** 32) throw AbortIterator(iterator, %RangeError(`${size} is not a valid size`));
  };

  /** @type {(source: any, size: number) => Generator} */
  const chunking = function* (source, size) {
    /** @type {unknown[]} */
    let chunk = [];
    for (const value of source) {
      %Append(chunk, value);
      if (chunk.length < size) continue;
      yield chunk;
      chunk = [];
    }
    if (chunk.length > 0) yield chunk;
  };

  /** @type {(source: any, size: number, allowsPartial: boolean) => Generator} */
  const windowing = function* (source, size, allowsPartial) {
    /** @type {unknown[]} */
    let window = [];
    let wasFull = false;
    for (const value of source) {
      %Append(window, value);
      if (window.length < size) continue;
      // The script may change a window once it has it, so the next one is copied first.
      const full = window;
      window = [];
      for (let i = 1; i < size; i++) %Append(window, full[i]);
      wasFull = true;
      yield full;
    }
    if (allowsPartial && !wasFull && window.length > 0) yield window;
  };

  /**
   * https://tc39.es/ecma262/#sec-iteratorstep
   * @param {Source} source
   */
  const step = (source) => {
    const result = source.next();
    if (!%IsObject(result)) throw BadIteratorResult(result);
    return result.done ? undefined : result;
  };

  /** The iterators that `zip` and `zipKeyed` run side by side. */
  class Zip {
    /** @param {any} options */
    constructor(options = %Create(null)) {
      if (!%IsObject(options)) throw %TypeError(`${%Describe(options)} is not an object`);
      const { mode = "shortest" } = options;
      if (mode !== "shortest" && mode !== "longest" && mode !== "strict") {
        throw %TypeError(`${%Describe(mode)} is not a valid mode`);
      }
      const padding = mode === "longest" ? options.padding : undefined;
      if (padding !== undefined && !%IsObject(padding)) throw %TypeError(`${%Describe(padding)} is not an object`);
      this.$$mode = mode;
      /** @type {any} */
      this.$$paddingOption = padding;
      /** @type {unknown[]} */
      this.$$padding = [];
      /** @type {(Source | undefined)[]} Those that have finished, failed or been closed are `undefined`. */
      this.$$open = [];
    }

    /** @param {unknown} iterable */
    add(iterable) {
      if (!%IsObject(iterable)) throw %TypeError(`${%Describe(iterable)} is not an iterable object`);
      %Append(this.$$open, new Source(openFlattenable(iterable)));
      %Append(this.$$padding, undefined);
    }

    padFromIterable() {
      const iterable = this.$$paddingOption;
      if (iterable === undefined) return;
      const method = GetMethod(iterable, SymbolIterator);
      const iterator = method === undefined ? undefined : %Call(method, iterable);
      if (!%IsObject(iterator)) throw %TypeError(`${%Describe(iterable)} is not iterable`);
      const source = new Source(iterator);
      for (let i = 0; i < this.$$padding.length; i++) {
        const result = step(source);
        if (result === undefined) return;
        this.$$padding[i] = result.value;
      }
      source.return();
    }

    /** @param {PropertyKey[]} keys */
    padFromKeys(keys) {
      if (this.$$paddingOption === undefined) return;
      for (let i = 0; i < keys.length; i++) this.$$padding[i] = this.$$paddingOption[keys[i]];
    }

    /** One value from each iterator, or `undefined` at the end. */
    row() {
      const open = this.$$open;
      /** @type {unknown[]} */
      const values = [];
      let finished = 0;
      for (let i = 0; i < open.length; i++) {
        const source = open[i];
        // An iterator that throws is not closed.
        open[i] = undefined;
        const result = source === undefined ? undefined : step(source);
        if (result === undefined) {
          if (this.$$mode === "shortest") return undefined;
          if (this.$$mode === "strict" && finished < i) throw %TypeError("The iterators have different lengths");
          finished++;
          %Append(values, this.$$padding[i]);
        } else if (this.$$mode === "strict" && finished > 0) {
          open[i] = source;
          throw %TypeError("The iterators have different lengths");
        } else {
          %Append(values, result.value);
          open[i] = source;
        }
      }
      return finished < open.length ? values : undefined;
    }

    /** https://tc39.es/ecma262/#sec-iteratorcloseall, for a normal completion. */
    return() {
      for (let i = this.$$open.length - 1; i >= 0; i--) {
        const source = this.$$open[i];
        this.$$open[i] = undefined;
        try {
          source?.return();
        } catch (error) {
          throw this.abort(error);
        }
      }
      return this;
    }

    /**
     * Closes the iterators because of `error`, and returns that for the caller to throw.
     * @param {unknown} error
     */
    abort(error) {
      for (let i = this.$$open.length - 1; i >= 0; i--) {
        const source = this.$$open[i];
        this.$$open[i] = undefined;
        if (source !== undefined) AbortIterator(source.$$iterator, error);
      }
      return error;
    }
  }

  /** @type {(zip: Zip, finish: (values: unknown[]) => unknown) => Generator} */
  const zipping = function* (zip, finish) {
    try {
      for (let values; (values = zip.row()) !== undefined; ) yield finish(values);
    } catch (error) {
      throw zip.abort(error);
    } finally {
      zip.return();
    }
  };

  /**
   * https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties
   * @param {any} receiver
   * @param {PropertyKey} key
   * @param {unknown} value
   */
  const setOwn = (receiver, key, value) => {
    if (!%IsObject(receiver) || receiver === IteratorPrototype) {
      throw %TypeError(`Cannot assign to read only property ${%Describe(key)} of ${%Describe(receiver)}`);
    }
    if (hasOwn(receiver, key)) receiver[key] = value;
    else %Define(receiver, key, value);
  };

  %Install(IteratorPrototype, {
    get constructor() {
      return IteratorConstructor;
    },

    set constructor(value) {
      setOwn(this, "constructor", value);
    },

    get [SymbolToStringTag]() {
      return "Iterator";
    },

    /** @param {unknown} value */
    set [SymbolToStringTag](value) {
      setOwn(this, SymbolToStringTag, value);
    },

    [SymbolDispose]() {
      const method = GetMethod(this, "return");
      if (method !== undefined) %Call(method, this);
    },

    /** @param {Function} mapper */
    map(mapper) {
      checkCallback("map", this, mapper);
      return newHelper(this, mapping(new Source(this), mapper));
    },

    /** @param {Function} predicate */
    filter(predicate) {
      checkCallback("filter", this, predicate);
      return newHelper(this, filtering(new Source(this), predicate));
    },

    /** @param {Function} mapper */
    flatMap(mapper) {
      checkCallback("flatMap", this, mapper);
      return newHelper(this, flatMapping(new Source(this), mapper));
    },

    /** @param {unknown} limit */
    take(limit) {
      const count = toLimit("take", this, limit);
      return newHelper(this, taking(new Source(this), count));
    },

    /** @param {unknown} limit */
    drop(limit) {
      const count = toLimit("drop", this, limit);
      return newHelper(this, dropping(new Source(this), count));
    },

    /** @param {number} size */
    chunks(size) {
      checkSize("chunks", this, size);
      return newHelper(this, chunking(new Source(this), size));
    },

    /**
     * @param {number} size
     * @param {unknown} undersized
     */
    windows(size, undersized = "only-full") {
      checkSize("windows", this, size);
      if (undersized !== "only-full" && undersized !== "allow-partial") {
        throw AbortIterator(this, %TypeError(`${%Describe(undersized)} is not "only-full" or "allow-partial"`));
      }
      return newHelper(this, windowing(new Source(this), size, undersized === "allow-partial"));
    },

    /**
     * @this {any}
     * @param {unknown} wanted
     * @param {number} skipped
     */
    includes(wanted, skipped = 0) {
      checkReceiver("includes", this);
      if (!isInteger(skipped) && skipped !== Infinity && skipped !== -Infinity) {
        throw AbortIterator(this, %TypeError(`${%Describe(skipped)} is not an integer`));
      }
      let remaining = toLimit("includes", this, skipped);
      for (const value of Iterating(this)) {
        if (remaining > 0) remaining--;
        else if (value === wanted || (value !== value && wanted !== wanted)) return true;
      }
      return false;
    },

    /**
     * @this {any}
     * @param {Function} reducer
     * @param {unknown} [total]
     */
    reduce(reducer, total = undefined) {
      checkCallback("reduce", this, reducer);
      let hasTotal = arguments.length > 1;
      let index = 0;
      for (const value of Iterating(this)) {
        total = hasTotal ? reducer(total, value, index) : value;
        hasTotal = true;
        index++;
      }
      if (!hasTotal) throw %TypeError("Reduce of a done iterator with no initial value");
      return total;
    },

    /** @this {any} */
    toArray() {
      checkReceiver("toArray", this);
      return [...Iterating(this)];
    },

    /**
     * @this {any}
     * @param {Function} callback
     */
    forEach(callback) {
      checkCallback("forEach", this, callback);
      let index = 0;
      for (const value of Iterating(this)) callback(value, index++);
    },

    /**
     * @this {any}
     * @param {Function} predicate
     */
    some(predicate) {
      checkCallback("some", this, predicate);
      let index = 0;
      for (const value of Iterating(this)) if (predicate(value, index++)) return true;
      return false;
    },

    /**
     * @this {any}
     * @param {Function} predicate
     */
    every(predicate) {
      checkCallback("every", this, predicate);
      let index = 0;
      for (const value of Iterating(this)) if (!predicate(value, index++)) return false;
      return true;
    },

    /**
     * @this {any}
     * @param {Function} predicate
     */
    find(predicate) {
      checkCallback("find", this, predicate);
      let index = 0;
      for (const value of Iterating(this)) if (predicate(value, index++)) return value;
      return undefined;
    },
  });

  const WrapperPrototype = %Install(%Create(IteratorPrototype), {
    /** @this {any} */
    next() {
      const source = this?.$$source;
      if (source === undefined) throw IncompatibleReceiver("%WrapForValidIteratorPrototype%.next", this);
      return source.next();
    },

    /** @this {any} */
    return() {
      const source = this?.$$source;
      if (source === undefined) throw IncompatibleReceiver("%WrapForValidIteratorPrototype%.return", this);
      const method = GetMethod(source.$$iterator, "return");
      return method === undefined ? { value: undefined, done: true } : %Call(method, source.$$iterator);
    },
  });

  %Install(IteratorConstructor, {
    /** @param {unknown} value */
    from(value) {
      if (!%IsObject(value) && typeof value !== "string") throw %TypeError("Iterator.from called on non-object");
      const source = new Source(openFlattenable(value));
      if (%Call(hasInstance, IteratorConstructor, source.$$iterator)) return source.$$iterator;
      const wrapper = %Create(WrapperPrototype);
      wrapper.$$source = source;
      return wrapper;
    },

    /** @param {unknown[]} iterables */
    concat(...iterables) {
      /** @type {Function[]} */
      const methods = [];
      for (let i = 0; i < iterables.length; i++) {
        const method = %IsObject(iterables[i]) ? GetMethod(iterables[i], SymbolIterator) : undefined;
        if (method === undefined) throw %TypeError(`${%Describe(iterables[i])} is not an iterable object`);
        %Append(methods, method);
      }
      return newHelper(undefined, concatenating(iterables, methods));
    },

    /**
     * @param {any} iterables
     * @param {unknown} [options]
     */
    zip(iterables, options = undefined) {
      if (!%IsObject(iterables)) throw %TypeError("Iterator.zip called on non-object");
      const zip = new Zip(options);
      try {
        for (const iterable of /** @type {any} */ (iterables)) {
          // The iterators are closed before the one that they came from.
          try {
            zip.add(iterable);
          } catch (error) {
            throw zip.abort(error);
          }
        }
        zip.padFromIterable();
      } catch (error) {
        throw zip.abort(error);
      }
      return newHelper(zip, zipping(zip, (values) => values));
    },

    /**
     * @param {unknown} iterables
     * @param {unknown} [options]
     */
    zipKeyed(iterables, options = undefined) {
      if (!%IsObject(iterables)) throw %TypeError("Iterator.zipKeyed called on non-object");
      const zip = new Zip(options);
      const allKeys = ownKeys(iterables);
      /** @type {PropertyKey[]} */
      const keys = [];
      try {
        for (let i = 0; i < allKeys.length; i++) {
          const iterable = %Call(propertyIsEnumerable, iterables, allKeys[i]) ? iterables[allKeys[i]] : undefined;
          if (iterable === undefined) continue;
          %Append(keys, allKeys[i]);
          zip.add(iterable);
        }
        zip.padFromKeys(keys);
      } catch (error) {
        throw zip.abort(error);
      }
      /** @param {unknown[]} values */
      const toRecord = (values) => {
        const record = %Create(null);
        for (let i = 0; i < keys.length; i++) record[keys[i]] = values[i];
        return record;
      };
      return newHelper(zip, zipping(zip, toRecord));
    },
  });
}
