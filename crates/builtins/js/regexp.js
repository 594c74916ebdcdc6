// The `RegExp` methods step by step, for receivers on which a script could see the steps. The Rust methods handle
// untouched regular expressions, and call these with the receiver checked and the subject converted.
{
  const RegExp = %Intrinsic("RegExp");
  const IteratorPrototype = %Intrinsic("RegExpStringIteratorPrototype");
  const { includes, slice } = %Intrinsic("StringPrototype");
  const { is } = %Intrinsic("Object");

  /**
   * @param {string} flags
   * @param {string} flag
   * @returns {boolean}
   */
  function hasFlag(flags, flag) {
    return %Call(includes, flags, flag);
  }

  /**
   * @param {string} flags
   * @returns {boolean}
   */
  function isUnicode(flags) {
    return hasFlag(flags, "u") || hasFlag(flags, "v");
  }

  /**
   * The text of a global match. If that is empty, moves `lastIndex` on so that the next match differs.
   * @param {any} regexp
   * @param {string} string
   * @param {any} result
   * @param {boolean} unicode
   * @returns {string}
   */
  function passMatch(regexp, string, result, unicode) {
    const matched = %ToString(result[0]);
    if (matched === "") regexp.lastIndex = %AdvanceStringIndex(string, regexp.lastIndex, unicode);
    return matched;
  }

  /**
   * https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.match%
   * @param {any} regexp
   * @param {string} string
   * @returns {object | null}
   */
  function match(regexp, string) {
    const flags = %ToString(regexp.flags);
    if (!hasFlag(flags, "g")) return %RegExpExec(regexp, string);
    const unicode = isUnicode(flags);
    regexp.lastIndex = 0;
    /** @type {string[]} */
    const matches = [];
    for (let result; (result = %RegExpExec(regexp, string)) !== null; ) {
      %Append(matches, passMatch(regexp, string, result, unicode));
    }
    return matches.length === 0 ? null : matches;
  }

  /**
   * https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.replace%
   * @param {any} regexp
   * @param {string} string
   * @param {string | Function} replacer
   * @returns {string}
   */
  function replace(regexp, string, replacer) {
    const flags = %ToString(regexp.flags);
    const global = hasFlag(flags, "g");
    const unicode = isUnicode(flags);
    if (global) regexp.lastIndex = 0;
    /** @type {any[]} */
    const results = [];
    for (let result; (result = %RegExpExec(regexp, string)) !== null; ) {
      %Append(results, result);
      if (!global) break;
      passMatch(regexp, string, result, unicode);
    }

    let text = "";
    let copied = 0;
    for (let i = 0; i < results.length; i++) {
      const result = results[i];
      const count = %ToLength(result.length);
      const matched = %ToString(result[0]);
      const index = %ToLength(result.index);
      const position = index < string.length ? index : string.length;
      const captures = [matched];
      for (let n = 1; n < count; n++) {
        const capture = result[n];
        %Append(captures, capture === undefined ? undefined : %ToString(capture));
      }
      const groups = result.groups;
      let replacement;
      if (typeof replacer === "string") {
        const named = groups === undefined ? undefined : %ToObject(groups);
        replacement = %GetSubstitution(string, position, captures, named, replacer);
      } else {
        %Append(captures, position);
        %Append(captures, string);
        if (groups !== undefined) %Append(captures, groups);
        replacement = %ToString(%CallSpread(replacer, undefined, captures));
      }
      if (position >= copied) {
        text += %Call(slice, string, copied, position) + replacement;
        copied = position + matched.length;
      }
    }
    return text + %Call(slice, string, copied);
  }

  /**
   * https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.search%
   * @param {any} regexp
   * @param {string} string
   * @returns {unknown}
   */
  function search(regexp, string) {
    const previous = regexp.lastIndex;
    if (!is(previous, 0)) regexp.lastIndex = 0;
    const result = %RegExpExec(regexp, string);
    if (!is(regexp.lastIndex, previous)) regexp.lastIndex = previous;
    return result === null ? -1 : result.index;
  }

  /**
   * https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.split%
   * @param {any} regexp
   * @param {string} string
   * @param {unknown} limit
   * @returns {unknown[]}
   */
  function split(regexp, string, limit) {
    const constructor = %SpeciesConstructor(regexp, RegExp);
    const flags = %ToString(regexp.flags);
    const unicode = isUnicode(flags);
    const splitter = new constructor(regexp, hasFlag(flags, "y") ? flags : `${flags}y`);
    const max = limit === undefined ? 0xffffffff : %ToNumber(limit) >>> 0;
    if (max === 0) return [];
    if (string === "") return %RegExpExec(splitter, string) === null ? [string] : [];

    /** @type {unknown[]} */
    const pieces = [];
    let start = 0;
    for (let at = 0; at < string.length; ) {
      splitter.lastIndex = at;
      const result = %RegExpExec(splitter, string);
      const end = result === null ? start : %ToLength(splitter.lastIndex);
      if (end === start) {
        at = %AdvanceStringIndex(string, at, unicode);
        continue;
      }
      %Append(pieces, %Call(slice, string, start, at));
      if (pieces.length === max) return pieces;
      const count = %ToLength(result.length);
      for (let n = 1; n < count; n++) {
        %Append(pieces, result[n]);
        if (pieces.length === max) return pieces;
      }
      at = start = end;
    }
    %Append(pieces, %Call(slice, string, start));
    return pieces;
  }

  %SetIntrinsic("RegExpMatchGeneric", match);
  %SetIntrinsic("RegExpReplaceGeneric", replace);
  %SetIntrinsic("RegExpSearchGeneric", search);
  %SetIntrinsic("RegExpSplitGeneric", split);

  %Install(%Intrinsic("RegExpPrototype"), {
    /**
     * https://tc39.es/ecma262/#sec-regexp-prototype-%symbol.matchall%
     * @this {any}
     * @param {unknown} value
     * @returns {object}
     */
    [SymbolMatchAll](value) {
      if (!%IsObject(this)) throw IncompatibleReceiver("RegExp.prototype[Symbol.matchAll]", this);
      const string = %ToString(value);
      const constructor = %SpeciesConstructor(this, RegExp);
      const flags = %ToString(this.flags);
      const matcher = new constructor(this, flags);
      matcher.lastIndex = %ToLength(this.lastIndex);
      const iterator = %Create(IteratorPrototype);
      iterator.$$matcher = matcher;
      iterator.$$subject = string;
      iterator.$$global = hasFlag(flags, "g");
      iterator.$$unicode = isUnicode(flags);
      return iterator;
    },
  });

  %Install(IteratorPrototype, {
    /**
     * https://tc39.es/ecma262/#sec-%regexpstringiteratorprototype%.next
     * @this {any}
     * @returns {IteratorResult<unknown>}
     */
    next() {
      const matcher = %IsObject(this) ? this.$$matcher : undefined;
      if (matcher === undefined) throw IncompatibleReceiver("%RegExpStringIterator%.prototype.next", this);
      const result = matcher === null ? null : %RegExpExec(matcher, this.$$subject);
      if (result === null || !this.$$global) this.$$matcher = null;
      else passMatch(matcher, this.$$subject, result, this.$$unicode);
      return result === null ? { value: undefined, done: true } : { value: result, done: false };
    },
  });
  DefineToStringTag(IteratorPrototype, "RegExp String Iterator");
}
