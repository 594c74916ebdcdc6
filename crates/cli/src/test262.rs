//! What test262 asks of its host: <https://github.com/tc39/test262/blob/main/INTERPRETING.md#host-defined-functions>

use smallblock::{Context, Result, Value};

/// Defines `print` and `$262`, and returns the latter.
pub fn install(cx: &mut impl Context) -> Result<Value> {
    cx.set_function("print", |cx, args| {
        let words = args.as_slice().iter().map(|value| value.to(cx)).collect::<Result<Vec<String>>>()?;
        smallblock_host::print_line(words.join(" "))
    })?;
    let eval_script = cx.new_function("evalScript", |cx, args| {
        let source: String = args.get(0).to(cx)?;
        cx.run_script("<evalScript>", &source)
    })?;
    let members = [
        ("global", cx.global()),
        ("evalScript", eval_script),
        ("createRealm", cx.new_function("createRealm", |cx, _| cx.in_new_realm(|cx| install(cx)))?),
        ("detachArrayBuffer", cx.new_function("detachArrayBuffer", |cx, args| args.get(0).detach_array_buffer(cx))?),
        ("gc", crate::gc_function(cx)?),
    ];
    let host = cx.new_object()?;
    members.into_iter().try_for_each(|(name, member)| host.set(cx, name, member))?;
    cx.set_global("$262", &host)?;
    Ok(host)
}
