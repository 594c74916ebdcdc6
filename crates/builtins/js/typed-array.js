// The typed array methods that call back, and the links between the classes.
// https://tc39.es/ecma262/#sec-typedarray-objects
{
  const TypedArray = %Intrinsic("TypedArray");
  const TypedArrayPrototype = %Intrinsic("TypedArrayPrototype");
  const { entries, keys, values, toString } = %Intrinsic("ArrayPrototype");

  /** @param {unknown} compare */
  const checkComparator = (compare) => {
    if (compare !== undefined && !%IsCallable(compare)) {
      throw %TypeError("The comparison function must be either a function or undefined");
    }
  };

  /**
   * @param {any} array
   * @param {Comparator | undefined} compare
   */
  const sort = (array, compare) => {
    if (compare === undefined) return %SortNumerically(array);
    const length = %ValidLength(array);
    /** @type {unknown[]} */
    const list = [];
    for (let i = 0; i < length; i++) %Append(list, array[i]);
    SortValues(list, length, compare);
    for (let i = 0; i < length; i++) array[i] = list[i];
    return array;
  };

  %Install(TypedArray, {
    /**
     * @this {unknown}
     * @param {any} source
     * @param {Function} [mapper]
     * @param {unknown} [thisArg]
     */
    from(source, mapper = undefined, thisArg = undefined) {
      if (!%IsConstructor(this)) throw %TypeError(`${%Describe(this)} is not a constructor`);
      if (mapper !== undefined && !%IsCallable(mapper)) throw NotCallable(mapper);
      const method = GetMethod(source, SymbolIterator);
      const list = method === undefined ? %ToObject(source) : [...Iterating(%Call(method, source))];
      const length = %LengthOfArrayLike(list);
      const result = %TypedArrayCreate(this, length);
      for (let i = 0; i < length; i++) {
        result[i] = mapper === undefined ? list[i] : %Call(mapper, thisArg, list[i], i);
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {unknown[]} items
     */
    of(...items) {
      if (!%IsConstructor(this)) throw %TypeError(`${%Describe(this)} is not a constructor`);
      const result = %TypedArrayCreate(this, items.length);
      for (let i = 0; i < items.length; i++) result[i] = items[i];
      return result;
    },
  });

  %Install(TypedArrayPrototype, {
    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    forEach(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        %Call(callback, thisArg, this[i], i, this);
      }
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    map(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const result = %TypedArraySpeciesCreate(this, length);
      for (let i = 0; i < length; i++) {
        result[i] = %Call(callback, thisArg, this[i], i, this);
      }
      return result;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    filter(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      /** @type {unknown[]} */
      const kept = [];
      for (let i = 0; i < length; i++) {
        const value = this[i];
        if (%Call(callback, thisArg, value, i, this)) %Append(kept, value);
      }
      const result = %TypedArraySpeciesCreate(this, kept.length);
      for (let i = 0; i < kept.length; i++) result[i] = kept[i];
      return result;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    every(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (!%Call(callback, thisArg, this[i], i, this)) return false;
      }
      return true;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    some(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (%Call(callback, thisArg, this[i], i, this)) return true;
      }
      return false;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    find(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        const value = this[i];
        if (%Call(callback, thisArg, value, i, this)) return value;
      }
      return undefined;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findIndex(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (%Call(callback, thisArg, this[i], i, this)) return i;
      }
      return -1;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findLast(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = length - 1; i >= 0; i--) {
        const value = this[i];
        if (%Call(callback, thisArg, value, i, this)) return value;
      }
      return undefined;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findLastIndex(callback, thisArg = undefined) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = length - 1; i >= 0; i--) {
        if (%Call(callback, thisArg, this[i], i, this)) return i;
      }
      return -1;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown[]} initial
     */
    reduce(callback, ...initial) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      if (length === 0 && initial.length === 0) throw %TypeError("Reduce of empty array with no initial value");
      let i = 0;
      let accumulator = initial.length > 0 ? initial[0] : this[i++];
      for (; i < length; i++) accumulator = callback(accumulator, this[i], i, this);
      return accumulator;
    },

    /**
     * @this {any}
     * @param {Function} callback
     * @param {unknown[]} initial
     */
    reduceRight(callback, ...initial) {
      const length = %ValidLength(this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      if (length === 0 && initial.length === 0) throw %TypeError("Reduce of empty array with no initial value");
      let i = length - 1;
      let accumulator = initial.length > 0 ? initial[0] : this[i--];
      for (; i >= 0; i--) accumulator = callback(accumulator, this[i], i, this);
      return accumulator;
    },

    /**
     * @this {any}
     * @param {Comparator | undefined} compare
     */
    sort(compare) {
      checkComparator(compare);
      return sort(this, compare);
    },

    /**
     * @this {any}
     * @param {Comparator | undefined} compare
     */
    toSorted(compare) {
      checkComparator(compare);
      return sort(%CopyTypedArray(this), compare);
    },

    /**
     * @this {any}
     * @param {unknown} [locales]
     * @param {unknown} [options]
     */
    toLocaleString(locales = undefined, options = undefined) {
      const length = %ValidLength(this);
      let text = "";
      for (let i = 0; i < length; i++) {
        if (i > 0) text += ",";
        const value = this[i];
        if (value !== undefined) text += %ToString(value.toLocaleString(locales, options));
      }
      return text;
    },

    /** @this {unknown} */
    entries() {
      %ValidLength(this);
      return %Call(entries, this);
    },

    /** @this {unknown} */
    keys() {
      %ValidLength(this);
      return %Call(keys, this);
    },

    /** @this {unknown} */
    values() {
      %ValidLength(this);
      return %Call(values, this);
    },
  });
  %DefineValue(TypedArrayPrototype, "toString", toString, WRITABLE | CONFIGURABLE);
  %DefineValue(TypedArrayPrototype, SymbolIterator, TypedArrayPrototype.values, WRITABLE | CONFIGURABLE);

  /** @type {Record<string, number>} */
  const sizes = {
    Int8Array: 1,
    Uint8Array: 1,
    Uint8ClampedArray: 1,
    Int16Array: 2,
    Uint16Array: 2,
    Int32Array: 4,
    Uint32Array: 4,
    Float16Array: 2,
    Float32Array: 4,
    Float64Array: 8,
    BigInt64Array: 8,
    BigUint64Array: 8,
  };
  for (const name in sizes) {
    const constructor = %Intrinsic("Object").setPrototypeOf(%Intrinsic(name), TypedArray);
    %DefineValue(constructor, "BYTES_PER_ELEMENT", sizes[name], 0);
    %DefineValue(constructor.prototype, "BYTES_PER_ELEMENT", sizes[name], 0);
  }
  DefineToStringTag(%Intrinsic("ArrayBufferPrototype"), "ArrayBuffer");
  DefineToStringTag(%Intrinsic("SharedArrayBufferPrototype"), "SharedArrayBuffer");
  DefineToStringTag(%Intrinsic("DataViewPrototype"), "DataView");
}
