//! `eval`, the four function constructors, and what the VM leaves of `Function.prototype`.
//!
//! <https://tc39.es/ecma262/#sec-function-objects>

use smallblock_vm::{Args, Attributes, Function, Intrinsic, JsResult, JsString, Native, Object, Script, StringBuilder};
use smallblock_vm::{Value, ValueArray, Vm, natives};

pub(crate) const NATIVES: &[Native] = natives! {
    "Global.eval = Eval", 1 => |vm, args| match args.get(0).as_string() {
        Some(source) => Script::dynamic(vm, source)?.run(vm),
        None => Ok(args.get(0)),
    };
    "new Function", 1 => |vm, args| create_dynamic(vm, args, "function", Intrinsic::FunctionPrototype);
    "new @AsyncFunction", 1 => |vm, args| create_dynamic(vm, args, "async function", Intrinsic::AsyncFunctionPrototype);
    "new @GeneratorFunction", 1 => |vm, args| {
        create_dynamic(vm, args, "function*", Intrinsic::GeneratorFunctionPrototype)
    };
    "new @AsyncGeneratorFunction", 1 => |vm, args| {
        create_dynamic(vm, args, "async function*", Intrinsic::AsyncGeneratorFunctionPrototype)
    };
    "FunctionPrototype.bind", 1 => bind;
    "FunctionPrototype.toString", 0 => to_string;
    "get FunctionPrototype.arguments", 0 => legacy_reflection;
    "set FunctionPrototype.arguments", 1 => legacy_reflection;
    "get FunctionPrototype.caller", 0 => legacy_reflection;
    "set FunctionPrototype.caller", 1 => legacy_reflection;
};

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>
fn create_dynamic(vm: &mut Vm, args: Args, keywords: &str, default_prototype: Intrinsic) -> JsResult<Value> {
    let mut source = StringBuilder::default();
    source.push_str(keywords);
    source.push_str(" anonymous(");
    for (index, parameter) in args.iter().take(args.len().saturating_sub(1)).enumerate() {
        let parameter = parameter.to_string(vm)?;
        source.push_str(if index == 0 { "" } else { "," });
        source.push_string(vm, parameter)?;
    }
    source.push_str("\n");
    let parameters_end = source.len() as u32;
    source.push_str(") {\n");
    if let Some(body) = args.iter().next_back() {
        let body = body.to_string(vm)?;
        source.push_string(vm, body)?;
    }
    source.push_str("\n}");
    let source = source.finish(vm)?;
    let function = Script::dynamic(vm, source)?.run_dynamic_function(vm, parameters_end)?;
    if let Some(subclass) = args.new_target().filter(|&new_target| new_target != *args.callee()) {
        let prototype = Object::prototype_from_constructor(vm, subclass, default_prototype)?;
        function.to_object(vm)?.try_set_prototype(vm, Some(prototype))?;
    }
    Ok(function)
}

fn bind(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(target) = args.this().as_object().filter(|_| args.this().is_callable(vm)) else {
        return Err(vm.type_error("Bind must be called on a function"));
    };
    let extra = args.len().saturating_sub(1);
    let bound = ValueArray::new(vm, extra as u32 + 2)?;
    bound.set(vm, 0, target.into());
    (0..=extra).for_each(|index| bound.set(vm, index as u32 + 1, args.get(index)));
    let function = Function::bind(vm, bound)?;

    let mut length = 0.0;
    if target.own_attributes(vm, vm.names.length)?.is_some() {
        let declared = target.get(vm, vm.names.length)?;
        if declared.is_number() {
            length = (declared.to_integer(vm)? - extra as f64).max(0.0);
        }
    }
    function.define_own_value(vm, vm.names.length, length.into(), Attributes::CONFIGURABLE)?;
    let name = target.get(vm, vm.names.name)?.as_string().unwrap_or(vm.empty_string());
    let name = vm.name_string(vm.names.bound_prefix).concat(vm, name)?;
    function.define_own_value(vm, vm.names.name, name.into(), Attributes::CONFIGURABLE)?;
    Ok(function.into())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let name = match args.this().as_function(vm) {
        Some(function) => match function.source_text(vm)? {
            Some(text) => return Ok(text.into()),
            None => function.info(vm).name(vm).to_rust(vm)?,
        },
        None if args.this().is_callable(vm) => String::new(),
        None => return Err(vm.type_error("Function.prototype.toString requires that 'this' be a Function")),
    };
    // The text must parse, which the names of accessors such as `RegExp["$&"]` would prevent.
    let is_spellable = name.chars().all(|c| c.is_alphanumeric() || " $_[.]".contains(c));
    let name = if is_spellable { &name } else { "" };
    JsString::from_str(vm, &format!("function {name}() {{ [native code] }}")).map(Value::from)
}

/// Old scripts read `caller` and `arguments` of sloppy functions, and cope with `null`. The stack is never shown.
fn legacy_reflection(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let is_sloppy =
        |function: Function| function.info(vm).user_script(vm).is_some() && !function.info(vm).is_strict(vm);
    if args.this().is_constructor(vm) && args.this().as_function(vm).is_some_and(is_sloppy) {
        return Ok(Value::NULL);
    }
    vm.call(vm.intrinsic(Intrinsic::ThrowTypeError).into(), args.this(), &[])
}
