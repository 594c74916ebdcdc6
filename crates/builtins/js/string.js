// The parts of `String` that only put other operations together.
{
  const StringPrototype = %Intrinsic("StringPrototype");

  /**
   * @param {unknown} receiver
   * @param {string} method
   */
  function requireCoercible(receiver, method) {
    if (receiver === undefined || receiver === null) {
      throw %TypeError(`String.prototype.${method} called on null or undefined`);
    }
  }

  /**
   * https://tc39.es/ecma262/#sec-createhtml
   * @param {unknown} receiver
   * @param {string} method
   * @param {string} tag
   * @param {string} [attribute]
   * @param {unknown} [value]
   * @returns {string}
   */
  function createHTML(receiver, method, tag, attribute, value) {
    requireCoercible(receiver, method);
    const content = %ToString(receiver);
    if (attribute === undefined) return `<${tag}>${content}</${tag}>`;
    const text = %ToString(value);
    let escaped = "";
    for (let i = 0; i < text.length; i++) escaped += text[i] === '"' ? "&quot;" : text[i];
    return `<${tag} ${attribute}="${escaped}">${content}</${tag}>`;
  }

  %Install(%Intrinsic("String"), {
    /**
     * https://tc39.es/ecma262/#sec-string.raw
     * @param {unknown} template
     * @param {unknown[]} substitutions
     * @returns {string}
     */
    raw(template, ...substitutions) {
      const literals = %ToObject(%ToObject(template).raw);
      const count = %ToLength(literals.length);
      let text = "";
      for (let i = 0; i < count; i++) {
        text += %ToString(literals[i]);
        if (i + 1 < count && i < substitutions.length) text += %ToString(substitutions[i]);
      }
      return text;
    },
  });

  %Install(StringPrototype, {
    /**
     * https://tc39.es/ecma262/#sec-string.prototype.matchall
     * @param {unknown} regexp
     * @returns {unknown}
     */
    matchAll(regexp) {
      requireCoercible(this, "matchAll");
      if (%IsObject(regexp)) {
        %RequireGlobalRegExp(regexp);
        const matcher = GetMethod(regexp, SymbolMatchAll);
        if (matcher !== undefined) return %Call(matcher, regexp, this);
      }
      const string = %ToString(this);
      return %RegExpCreate(regexp, "g")[SymbolMatchAll](string);
    },

    /** @param {unknown} name */
    anchor(name) {
      return createHTML(this, "anchor", "a", "name", name);
    },

    big() {
      return createHTML(this, "big", "big");
    },

    blink() {
      return createHTML(this, "blink", "blink");
    },

    bold() {
      return createHTML(this, "bold", "b");
    },

    fixed() {
      return createHTML(this, "fixed", "tt");
    },

    /** @param {unknown} color */
    fontcolor(color) {
      return createHTML(this, "fontcolor", "font", "color", color);
    },

    /** @param {unknown} size */
    fontsize(size) {
      return createHTML(this, "fontsize", "font", "size", size);
    },

    italics() {
      return createHTML(this, "italics", "i");
    },

    /** @param {unknown} href */
    link(href) {
      return createHTML(this, "link", "a", "href", href);
    },

    small() {
      return createHTML(this, "small", "small");
    },

    strike() {
      return createHTML(this, "strike", "strike");
    },

    sub() {
      return createHTML(this, "sub", "sub");
    },

    sup() {
      return createHTML(this, "sup", "sup");
    },
  });

  %DefineValue(StringPrototype, "trimLeft", StringPrototype.trimStart, WRITABLE | CONFIGURABLE);
  %DefineValue(StringPrototype, "trimRight", StringPrototype.trimEnd, WRITABLE | CONFIGURABLE);
  DefineToStringTag(%Intrinsic("StringIteratorPrototype"), "String Iterator");
}
