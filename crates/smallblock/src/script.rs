//! Running source text, in the global scope or wrapped in a function.

use smallblock_vm::{Cell, Function, FunctionInfo, JsResult, JsString, Object, Script, ScriptKind, Throw, Value, Vm};
use smallblock_vm::{ErrorKind, kind};

const PREFIX: &str = "(function(){";
const SUFFIX: &str = "\n})";

pub(crate) fn run_global(vm: &mut Vm, name: &str, source: &str) -> JsResult<Value> {
    let (name, source) = (JsString::from_str(vm, name)?, JsString::from_str(vm, source)?);
    Script::new(vm, ScriptKind::Global, name, source)?.run(vm)
}

pub(crate) fn run_function_body(vm: &mut Vm, name: &str, mut source: String) -> JsResult<Value> {
    if source.starts_with("#!") {
        source.replace_range(..2, "//");
    }
    source.reserve_exact(PREFIX.len() + SUFFIX.len());
    source.insert_str(0, PREFIX);
    source.push_str(SUFFIX);
    let (name, text) = (JsString::from_str(vm, name)?, JsString::from_str(vm, &source)?);
    drop(source);
    let script = Script::new(vm, ScriptKind::Global, name, text)?;
    script.set_prefix_length(vm, PREFIX.len() as u32);
    let maker = match script.compile(vm) {
        Ok(maker) if is_one_function(vm, maker, text.len(vm)) => maker,
        _ => return Err(syntax_error(vm, script).unwrap_or_else(|thrown| thrown)),
    };
    let (body, this) = (vm.call(maker.into(), Value::UNDEFINED, &[])?, Object::plain(vm)?);
    vm.call(body, this.into(), &[])
}

/// False for a body such as `}); (function () {`, which closes the wrapper itself.
fn is_one_function(vm: &Vm, maker: Function, length: u32) -> bool {
    let constants = maker.info(vm).constants(vm).map_or(&[][..], |constants| constants.as_slice(vm));
    let cells = constants.iter().filter_map(|constant| constant.as_cell::<FunctionInfo>());
    cells
        .filter(|cell| cell.kind(vm) == kind::FUNCTION_INFO)
        .any(|info| info.start(vm) == 1 && info.end(vm) == length - 1)
}

/// Unbalanced brackets would be blamed on the wrapper, so the error in the bare text is the better one, unless that is
/// about something that a function allows.
#[cold]
fn syntax_error(vm: &mut Vm, wrapped: Script) -> JsResult<Throw> {
    let text = wrapped.text(vm);
    let body = text.substring(vm, PREFIX.len() as u32, text.len(vm) - SUFFIX.len() as u32)?;
    if let Err(thrown) = Script::new(vm, ScriptKind::Global, wrapped.name(vm), body)?.compile(vm) {
        let message = vm.exception().as_object().and_then(|error| error.peek(vm, vm.names.message));
        let message = message.map_or_else(String::new, |message| message.describe_bare(vm));
        if !message.contains("return statement") && !message.contains("new.target") {
            return Ok(thrown);
        }
        vm.catch(thrown)?;
    }
    wrapped.compile(vm)?;
    Ok(vm.throw_error(ErrorKind::Syntax, "Unexpected token '}'"))
}
