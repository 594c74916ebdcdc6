// `Iterator` and its helpers. https://tc39.es/ecma262/#sec-iterator-objects
{
  const IteratorConstructor = %Intrinsic("Iterator");
  const IteratorPrototype = %Intrinsic("IteratorPrototype");
  const { next: generatorNext, return: generatorReturn } = %Intrinsic("GeneratorPrototype");
  const { hasOwn } = %Intrinsic("Object");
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
  });
}
