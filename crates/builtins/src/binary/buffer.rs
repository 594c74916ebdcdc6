//! `ArrayBuffer`. <https://tc39.es/ecma262/#sec-arraybuffer-objects>

use smallblock_vm::{Args, ArrayBuffer, Class, Intrinsic, JsResult, Native, Value, Vm, natives};

use super::{as_buffer, detached};
use crate::receiver::{incompatible_receiver, method_name, new_prototype, require_new};

pub(crate) const NATIVES: &[Native] = natives! {
    "new ArrayBuffer", 1 => construct;
    "ArrayBuffer.isView", 1 => |vm, args| {
        let class = args.get(0).as_object().map(|object| object.class(vm));
        Ok(matches!(class, Some(Class::TypedArray | Class::DataView)).into())
    };
    "get ArrayBuffer.@@species", 0 => |_, args| Ok(args.this());
    "get ArrayBufferPrototype.byteLength", 0 => |vm, args| Ok(this(vm, args)?.byte_length(vm).into());
    "get ArrayBufferPrototype.maxByteLength", 0 => |vm, args| Ok(this(vm, args)?.capacity(vm).into());
    "get ArrayBufferPrototype.resizable", 0 => |vm, args| Ok(this(vm, args)?.resizable(vm).into());
    "get ArrayBufferPrototype.detached", 0 => |vm, args| Ok(this(vm, args)?.detached(vm).into());
    "ArrayBufferPrototype.slice", 2 => slice;
    "ArrayBufferPrototype.resize", 1 => resize;
    "ArrayBufferPrototype.transfer", 0 => |vm, args| transfer(vm, args, true);
    "ArrayBufferPrototype.transferToFixedLength", 0 => |vm, args| transfer(vm, args, false);
};

const BAD_LENGTH: &str = "Invalid array buffer length";

fn this(vm: &mut Vm, args: Args) -> JsResult<ArrayBuffer> {
    as_buffer(vm, args.this()).ok_or_else(|| incompatible_receiver(vm, args))
}

fn require_attached(vm: &mut Vm, args: Args, buffer: ArrayBuffer) -> JsResult<()> {
    if buffer.detached(vm) { Err(detached(vm, args)) } else { Ok(()) }
}

/// <https://tc39.es/ecma262/#sec-arraybuffer-length>
fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let length = args.get(0).to_index(vm, "Array buffer allocation failed")?;
    let option = match args.get(1).as_object() {
        Some(options) => vm.key("maxByteLength").and_then(|key| options.get(vm, key))?,
        None => Value::UNDEFINED,
    };
    let maximum =
        (!option.is_undefined()).then(|| option.to_index(vm, "Invalid array buffer max length")).transpose()?;
    if maximum.is_some_and(|maximum| length > maximum) {
        return Err(vm.range_error("Invalid array buffer max length"));
    }
    let prototype = new_prototype(vm, args, Intrinsic::ArrayBufferPrototype)?;
    ArrayBuffer::new(vm, prototype, length, maximum).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-arraybuffer.prototype.slice>
fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let source = this(vm, args)?;
    require_attached(vm, args, source)?;
    let length = source.byte_length(vm);
    let start = args.get(0).to_relative_index(vm, length, 0)?;
    let count = args.get(1).to_relative_index(vm, length, length)?.saturating_sub(start);
    let species = source.species_constructor(vm, vm.intrinsic(Intrinsic::ArrayBuffer).into())?;
    let made = vm.construct(species, species, &[count.into()])?;
    let copy = as_buffer(vm, made).ok_or_else(|| vm.type_error_about("", made, " is not an ArrayBuffer"))?;
    require_attached(vm, args, copy)?;
    if copy == source {
        return Err(vm.type_error("ArrayBuffer subclass returned this from species constructor"));
    }
    if copy.byte_length(vm) < count {
        return Err(vm.type_error("ArrayBuffer subclass returned a buffer that is too small"));
    }
    require_attached(vm, args, source)?;
    if let Some(available) = source.byte_length(vm).checked_sub(start) {
        copy.copy_from(vm, 0, source, start as usize, count.min(available) as usize);
    }
    Ok(made)
}

/// <https://tc39.es/ecma262/#sec-arraybuffer.prototype.resize>
fn resize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer = this(vm, args)?;
    if !buffer.resizable(vm) {
        return Err(incompatible_receiver(vm, args));
    }
    let length = args.get(0).to_index(vm, BAD_LENGTH)?;
    require_attached(vm, args, buffer)?;
    if length > buffer.capacity(vm) {
        return Err(vm.range_error(format!("{}: Invalid length parameter", method_name(vm, args))));
    }
    buffer.resize(vm, length);
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-arraybuffercopyanddetach>
fn transfer(vm: &mut Vm, args: Args, keep_resizable: bool) -> JsResult<Value> {
    let source = this(vm, args)?;
    let length =
        if args.get(0).is_undefined() { source.byte_length(vm) } else { args.get(0).to_index(vm, BAD_LENGTH)? };
    require_attached(vm, args, source)?;
    let maximum = (keep_resizable && source.resizable(vm)).then(|| source.capacity(vm));
    let copy = ArrayBuffer::new(vm, vm.intrinsic(Intrinsic::ArrayBufferPrototype), length, maximum)?;
    copy.copy_from(vm, 0, source, 0, length.min(source.byte_length(vm)) as usize);
    source.detach(vm);
    Ok(copy.into())
}
