// The methods of keyed collections that call back. https://tc39.es/ecma262/#sec-keyed-collections
//
// `%NextKey(cursor)` returns the cursor itself once there are no more keys.
{
  const MapConstructor = %Intrinsic("Map");
  const MapPrototype = %Intrinsic("MapPrototype");
  const SetConstructor = %Intrinsic("Set");
  const SetPrototype = %Intrinsic("SetPrototype");
  const WeakMapPrototype = %Intrinsic("WeakMapPrototype");
  const { get: mapGet, has: mapHas, set: mapSet } = MapPrototype;
  const { get: weakGet, has: weakHas, set: weakSet } = WeakMapPrototype;
  const { add: setAdd, delete: setDelete, has: setHas } = SetPrototype;
  const setSize = %Intrinsic("Object").getOwnPropertyDescriptor(SetPrototype, "size").get;

  /** @typedef {{ size: number, has: Function, keys: Function }} SetRecord */

  /**
   * https://tc39.es/ecma262/#sec-getsetrecord
   * @param {any} other
   * @returns {SetRecord}
   */
  const getSetRecord = (other) => {
    if (!%IsObject(other)) throw %TypeError(`${%Describe(other)} is not a set-like object`);
    const number = +other.size;
    if (number !== number) throw %TypeError("The .size property must not be NaN");
    const size = %ToInteger(number);
    if (size < 0) throw %RangeError(`${size} is an invalid size`);
    const has = other.has;
    if (!%IsCallable(has)) throw %TypeError("The .has method is not a function");
    const keys = other.keys;
    if (!%IsCallable(keys)) throw %TypeError("The .keys method is not a function");
    return { size, has, keys };
  };

  /** @this {{ $$iterator: any, $$next: Function }} */
  function nextKey() {
    return %Call(this.$$next, this.$$iterator);
  }

  /** @this {{ $$iterator: any }} */
  function closeKeys() {
    CloseIterator(this.$$iterator);
    return this;
  }

  /**
   * Opens a set-like object's keys, and reads the `next` method at once, since that may change the receiver.
   * @param {object} other
   * @param {SetRecord} record
   * @returns {Iterable<unknown>}
   */
  const keysOf = (other, record) => {
    const iterator = %Call(record.keys, other);
    if (!%IsObject(iterator)) throw %TypeError("The .keys method did not return an object");
    const keys = { $$iterator: iterator, $$next: iterator.next, next: nextKey, return: closeKeys };
    return Iterating(/** @type {any} */ (keys));
  };

  %Install(MapConstructor, {
    /**
     * @param {Iterable<unknown>} items
     * @param {Function} callback
     */
    groupBy(items, callback) {
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const groups = new MapConstructor();
      let index = 0;
      for (const item of items) {
        const key = callback(item, index++);
        const group = %Call(mapGet, groups, key);
        if (group === undefined) %Call(mapSet, groups, key, [item]);
        else %Append(group, item);
      }
      return groups;
    },
  });

  %Install(MapPrototype, {
    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    forEach(callback, thisArg = undefined) {
      if (!%IsMap(this)) throw IncompatibleReceiver("Map.prototype.forEach", this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let cursor = %Cursor(this), key; (key = %NextKey(cursor)) !== cursor; ) {
        %Call(callback, thisArg, %CurrentValue(cursor), key, this);
      }
    },

    /**
     * @this {unknown}
     * @param {unknown} key
     * @param {Function} callback
     */
    getOrInsertComputed(key, callback) {
      if (!%IsMap(this)) throw IncompatibleReceiver("Map.prototype.getOrInsertComputed", this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const known = %Call(mapGet, this, key);
      if (known !== undefined || %Call(mapHas, this, key)) return known;
      const value = callback(key === 0 ? 0 : key);
      %Call(mapSet, this, key, value);
      return value;
    },
  });

  %Install(WeakMapPrototype, {
    /**
     * @this {unknown}
     * @param {unknown} key
     * @param {Function} callback
     */
    getOrInsertComputed(key, callback) {
      if (!%IsWeakMap(this)) throw IncompatibleReceiver("WeakMap.prototype.getOrInsertComputed", this);
      if (!%CanBeHeldWeakly(key)) throw %TypeError(`Invalid value used as weak map key: ${%Describe(key)}`);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      const known = %Call(weakGet, this, key);
      if (known !== undefined || %Call(weakHas, this, key)) return known;
      const value = callback(key);
      %Call(weakSet, this, key, value);
      return value;
    },
  });

  %Install(SetPrototype, {
    /**
     * @this {unknown}
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    forEach(callback, thisArg = undefined) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.forEach", this);
      if (!%IsCallable(callback)) throw NotCallable(callback);
      for (let cursor = %Cursor(this), key; (key = %NextKey(cursor)) !== cursor; ) {
        %Call(callback, thisArg, key, key, this);
      }
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    union(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.union", this);
      const record = getSetRecord(other);
      const keys = keysOf(other, record);
      const result = %CopySet(this);
      for (const key of keys) %Call(setAdd, result, key);
      return result;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    intersection(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.intersection", this);
      const record = getSetRecord(other);
      const result = new SetConstructor();
      if (%Call(setSize, this) <= record.size) {
        for (let cursor = %Cursor(this), key; (key = %NextKey(cursor)) !== cursor; ) {
          if (%Call(record.has, other, key)) %Call(setAdd, result, key);
        }
      } else {
        for (const key of keysOf(other, record)) {
          if (%Call(setHas, this, key)) %Call(setAdd, result, key);
        }
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    difference(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.difference", this);
      const record = getSetRecord(other);
      const result = %CopySet(this);
      if (%Call(setSize, this) <= record.size) {
        for (let cursor = %Cursor(result), key; (key = %NextKey(cursor)) !== cursor; ) {
          if (%Call(record.has, other, key)) %Call(setDelete, result, key);
        }
      } else {
        for (const key of keysOf(other, record)) {
          %Call(setDelete, result, key);
        }
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    symmetricDifference(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.symmetricDifference", this);
      const record = getSetRecord(other);
      const keys = keysOf(other, record);
      const result = %CopySet(this);
      for (const key of keys) {
        if (%Call(setHas, this, key)) %Call(setDelete, result, key);
        else %Call(setAdd, result, key);
      }
      return result;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    isSubsetOf(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.isSubsetOf", this);
      const record = getSetRecord(other);
      if (%Call(setSize, this) > record.size) return false;
      for (let cursor = %Cursor(this), key; (key = %NextKey(cursor)) !== cursor; ) {
        if (!%Call(record.has, other, key)) return false;
      }
      return true;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    isSupersetOf(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.isSupersetOf", this);
      const record = getSetRecord(other);
      if (%Call(setSize, this) < record.size) return false;
      for (const key of keysOf(other, record)) {
        if (!%Call(setHas, this, key)) return false;
      }
      return true;
    },

    /**
     * @this {unknown}
     * @param {any} other
     */
    isDisjointFrom(other) {
      if (!%IsSet(this)) throw IncompatibleReceiver("Set.prototype.isDisjointFrom", this);
      const record = getSetRecord(other);
      if (%Call(setSize, this) <= record.size) {
        for (let cursor = %Cursor(this), key; (key = %NextKey(cursor)) !== cursor; ) {
          if (%Call(record.has, other, key)) return false;
        }
      } else {
        for (const key of keysOf(other, record)) {
          if (%Call(setHas, this, key)) return false;
        }
      }
      return true;
    },
  });

  %DefineValue(MapPrototype, SymbolIterator, MapPrototype.entries, WRITABLE | CONFIGURABLE);
  %DefineValue(SetPrototype, "keys", SetPrototype.values, WRITABLE | CONFIGURABLE);
  %DefineValue(SetPrototype, SymbolIterator, SetPrototype.values, WRITABLE | CONFIGURABLE);
  DefineToStringTag(%Intrinsic("MapPrototype"), "Map");
  DefineToStringTag(%Intrinsic("MapIteratorPrototype"), "Map Iterator");
  DefineToStringTag(%Intrinsic("SetPrototype"), "Set");
  DefineToStringTag(%Intrinsic("SetIteratorPrototype"), "Set Iterator");
  DefineToStringTag(%Intrinsic("WeakMapPrototype"), "WeakMap");
  DefineToStringTag(%Intrinsic("WeakSetPrototype"), "WeakSet");
  DefineToStringTag(%Intrinsic("WeakRefPrototype"), "WeakRef");
  DefineToStringTag(%Intrinsic("FinalizationRegistryPrototype"), "FinalizationRegistry");
}
