//! `Symbol`.
//!
//! <https://tc39.es/ecma262/#sec-symbol-objects>

use smallblock_vm::{Args, Class, JsResult, JsString, Native, Symbol, Value, Vm, natives};

pub(crate) const NATIVES: &[Native] = natives! {
    "new Symbol", 0 => construct;
    "Symbol.for", 1 => |vm, args| {
        let name = args.get(0).to_string(vm)?;
        Symbol::for_name(vm, name).map(Value::from)
    };
    "Symbol.keyFor", 1 => |vm, args| match args.get(0).as_symbol() {
        Some(symbol) if symbol.is_registered(vm) => Ok(description(vm, symbol)),
        Some(_) => Ok(Value::UNDEFINED),
        None => Err(vm.type_error_about("", args.get(0), " is not a symbol")),
    };
    "SymbolPrototype.toString", 0 => |vm, args| {
        let symbol = this_symbol(vm, args)?;
        descriptive_string(vm, symbol).map(Value::from)
    };
    "SymbolPrototype.valueOf", 0 => |vm, args| this_symbol(vm, args).map(Value::from);
    "get SymbolPrototype.description", 0 => |vm, args| this_symbol(vm, args).map(|symbol| description(vm, symbol));
    "SymbolPrototype.@@toPrimitive", 1 => |vm, args| this_symbol(vm, args).map(Value::from);
};

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.new_target().is_some() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description = if args.get(0).is_undefined() { None } else { Some(args.get(0).to_string(vm)?) };
    Symbol::new(vm, description).map(Value::from)
}

fn this_symbol(vm: &mut Vm, args: Args) -> JsResult<Symbol> {
    let this = args.this().as_class(vm, Class::Symbol).map_or(args.this(), |wrapper| wrapper.slot(vm, 0));
    this.as_symbol().ok_or_else(|| vm.type_error_about("", this, " is not a symbol"))
}

fn description(vm: &Vm, symbol: Symbol) -> Value {
    symbol.description(vm).map_or(Value::UNDEFINED, Value::from)
}

/// `Symbol(description)`
pub(crate) fn descriptive_string(vm: &mut Vm, symbol: Symbol) -> JsResult<JsString> {
    let description = symbol.description(vm).unwrap_or(vm.empty_string());
    JsString::from_str(vm, "Symbol(")?.concat(vm, description)?.concat(vm, vm.character(b')'))
}
