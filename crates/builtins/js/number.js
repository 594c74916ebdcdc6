// The constants and aliases of `Number`, `Math`, `BigInt` and `Date`. Their methods are Rust.
{
  const Number = %Intrinsic("Number");
  const global = %Intrinsic("Global");
  %DefineValue(Number, "parseFloat", global.parseFloat, WRITABLE | CONFIGURABLE);
  %DefineValue(Number, "parseInt", global.parseInt, WRITABLE | CONFIGURABLE);
  %DefineValue(Number, "MAX_VALUE", 1.7976931348623157e308, 0);
  %DefineValue(Number, "MIN_VALUE", 5e-324, 0);
  %DefineValue(Number, "NaN", NaN, 0);
  %DefineValue(Number, "NEGATIVE_INFINITY", -Infinity, 0);
  %DefineValue(Number, "POSITIVE_INFINITY", Infinity, 0);
  %DefineValue(Number, "MAX_SAFE_INTEGER", 9007199254740991, 0);
  %DefineValue(Number, "MIN_SAFE_INTEGER", -9007199254740991, 0);
  %DefineValue(Number, "EPSILON", 2.220446049250313e-16, 0);

  const Math = %Intrinsic("Math");
  %DefineValue(Math, "E", 2.718281828459045, 0);
  %DefineValue(Math, "LN10", 2.302585092994046, 0);
  %DefineValue(Math, "LN2", 0.6931471805599453, 0);
  %DefineValue(Math, "LOG10E", 0.4342944819032518, 0);
  %DefineValue(Math, "LOG2E", 1.4426950408889634, 0);
  %DefineValue(Math, "PI", 3.141592653589793, 0);
  %DefineValue(Math, "SQRT1_2", 0.7071067811865476, 0);
  %DefineValue(Math, "SQRT2", 1.4142135623730951, 0);

  DefineToStringTag(%Intrinsic("BigIntPrototype"), "BigInt");

  const DatePrototype = %Intrinsic("DatePrototype");
  %DefineValue(DatePrototype, "toGMTString", DatePrototype.toUTCString, WRITABLE | CONFIGURABLE);
  %DefineValue(DatePrototype, SymbolToPrimitive, DatePrototype[SymbolToPrimitive], CONFIGURABLE);
}
