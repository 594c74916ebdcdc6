// The array methods that call back. https://tc39.es/ecma262/#sec-array-objects
//
// A default of `undefined` keeps a parameter out of its function's `length`.
{
  const ArrayConstructor = %Intrinsic("Array");
  const ArrayPrototype = %Intrinsic("ArrayPrototype");

  /** @param {unknown} compare */
  const checkComparator = (compare) => {
    if (compare !== undefined && !%IsCallable(compare)) {
      throw %TypeError("The comparison function must be either a function or undefined");
    }
  };

  /**
   * @param {any[]} values From `%ElementsToSort`.
   * @param {Comparator | undefined} compare
   */
  const sorted = (values, compare) => {
    let count = values.length;
    while (count > 0 && values[count - 1] === undefined) count--;
    if (count < 2) return values;
    if (compare === undefined) %SortAsStrings(values, count);
    else SortValues(values, count, compare);
    return values;
  };

  %Install(ArrayPrototype, {
    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    forEach(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (i in object) %Call(callback, thisArg, object[i], i, object);
      }
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    map(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const result = %ArraySpeciesCreate(object, length);
      for (let i = 0; i < length; i++) {
        if (i in object) %Define(result, i, %Call(callback, thisArg, object[i], i, object));
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    filter(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const result = %ArraySpeciesCreate(object, 0);
      for (let i = 0, count = 0; i < length; i++) {
        if (i in object) {
          const value = object[i];
          if (%Call(callback, thisArg, value, i, object)) %Define(result, count++, value);
        }
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    flatMap(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const result = %ArraySpeciesCreate(object, 0);
      for (let i = 0, count = 0; i < length; i++) {
        if (i in object) count = %FlattenInto(result, count, %Call(callback, thisArg, object[i], i, object));
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    every(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (i in object && !%Call(callback, thisArg, object[i], i, object)) return false;
      }
      return true;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    some(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (i in object && %Call(callback, thisArg, object[i], i, object)) return true;
      }
      return false;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    find(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        const value = object[i];
        if (%Call(callback, thisArg, value, i, object)) return value;
      }
      return undefined;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findIndex(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = 0; i < length; i++) {
        if (%Call(callback, thisArg, object[i], i, object)) return i;
      }
      return -1;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findLast(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = length - 1; i >= 0; i--) {
        const value = object[i];
        if (%Call(callback, thisArg, value, i, object)) return value;
      }
      return undefined;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    findLastIndex(callback, thisArg = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let i = length - 1; i >= 0; i--) {
        if (%Call(callback, thisArg, object[i], i, object)) return i;
      }
      return -1;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [total]
     */
    reduce(callback, total = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      let i = 0;
      if (total === undefined && arguments.length < 2) {
        while (i < length && !(i in object)) i++;
        if (i >= length) throw %TypeError("Reduce of empty array with no initial value");
        total = object[i++];
      }
      for (; i < length; i++) {
        if (i in object) total = callback(total, object[i], i, object);
      }
      return total;
    },

    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [total]
     */
    reduceRight(callback, total = undefined) {
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      let i = length - 1;
      if (total === undefined && arguments.length < 2) {
        while (i >= 0 && !(i in object)) i--;
        if (i < 0) throw %TypeError("Reduce of empty array with no initial value");
        total = object[i--];
      }
      for (; i >= 0; i--) {
        if (i in object) total = callback(total, object[i], i, object);
      }
      return total;
    },

    /**
     * @this {unknown}
     * @param {Comparator | undefined} compare
     */
    sort(compare) {
      checkComparator(compare);
      const object = %ToObject(this);
      const length = %LengthOfArrayLike(object);
      return %StoreSorted(object, length, sorted(%ElementsToSort(object, length, true), compare));
    },

    /**
     * @this {unknown}
     * @param {Comparator | undefined} compare
     */
    toSorted(compare) {
      checkComparator(compare);
      const object = %ToObject(this);
      return sorted(%ElementsToSort(object, %LengthOfArrayLike(object), false), compare);
    },
  });

  %DefineValue(ArrayPrototype, SymbolIterator, %Intrinsic("ArrayValues"), WRITABLE | CONFIGURABLE);
  DefineToStringTag(%Intrinsic("ArrayIteratorPrototype"), "Array Iterator");

  const unscopables = {
    __proto__: null,
    at: true,
    copyWithin: true,
    entries: true,
    fill: true,
    find: true,
    findIndex: true,
    findLast: true,
    findLastIndex: true,
    flat: true,
    flatMap: true,
    includes: true,
    keys: true,
    toReversed: true,
    toSorted: true,
    toSpliced: true,
    values: true,
  };
  %DefineValue(ArrayPrototype, SymbolUnscopables, unscopables, CONFIGURABLE);

  /** @this {{ $$iterator: AsyncIterator<any> }} */
  const wrappedAsyncIterator = function () {
    return this.$$iterator;
  };

  /**
   * @param {any} constructor
   * @param {any} items
   * @param {Function | undefined} mapper
   * @param {unknown} thisArg
   */
  const collectAsync = async (constructor, items, mapper, thisArg) => {
    if (mapper !== undefined && !%IsCallable(mapper)) throw NotCallable(mapper);
    const asyncMethod = GetMethod(items, SymbolAsyncIterator);
    const method = asyncMethod ?? GetMethod(items, SymbolIterator);
    let result;
    let i = 0;
    if (method !== undefined) {
      result = %IsConstructor(constructor) ? new constructor() : [];
      let iterator = %Call(method, items);
      if (!%IsObject(iterator)) throw %TypeError("Result of the iterator method is not an object");
      if (asyncMethod === undefined) iterator = CreateAsyncFromSyncIterator(iterator);
      /** @type {any} */
      const iterable = { $$iterator: iterator, [SymbolAsyncIterator]: wrappedAsyncIterator };
      for await (const value of iterable) {
        %Define(result, i, mapper === undefined ? value : await %Call(mapper, thisArg, value, i));
        i++;
      }
    } else {
      const object = %ToObject(items);
      const length = %LengthOfArrayLike(object);
      result = %IsConstructor(constructor) ? new constructor(length) : %ArrayCreate(length);
      for (; i < length; i++) {
        const value = await object[i];
        %Define(result, i, mapper === undefined ? value : await %Call(mapper, thisArg, value, i));
      }
    }
    result.length = i;
    return result;
  };

  %Install(ArrayConstructor, {
    /**
     * @this {any}
     * @param {any} items
     * @param {Function} [mapper]
     * @param {unknown} [thisArg]
     */
    from(items, mapper = undefined, thisArg = undefined) {
      if (mapper === undefined) {
        if (this === ArrayConstructor && %IteratesByIndex(items)) return [...items];
      } else if (!%IsCallable(mapper)) {
        throw NotCallable(mapper);
      }
      const method = GetMethod(items, SymbolIterator);
      const isPlain = this === ArrayConstructor || !%IsConstructor(this);
      let result;
      let i = 0;
      if (method === undefined) {
        const object = %ToObject(items);
        const length = %LengthOfArrayLike(object);
        result = isPlain ? %ArrayCreate(length) : new this(length);
        for (; i < length; i++) {
          %Define(result, i, mapper === undefined ? object[i] : %Call(mapper, thisArg, object[i], i));
        }
      } else if (isPlain && mapper === undefined) {
        return [...Iterating(%Call(method, items))];
      } else {
        result = isPlain ? [] : new this();
        for (const value of Iterating(%Call(method, items))) {
          %Define(result, i, mapper === undefined ? value : %Call(mapper, thisArg, value, i));
          i++;
        }
      }
      if (!isPlain) result.length = i;
      return result;
    },

    /**
     * @param {unknown} items
     * @param {Function} [mapper]
     * @param {unknown} [thisArg]
     */
    fromAsync(items, mapper = undefined, thisArg = undefined) {
      return collectAsync(this, items, mapper, thisArg);
    },
  });
}
