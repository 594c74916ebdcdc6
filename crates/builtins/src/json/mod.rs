//! `JSON`

mod parse;
mod revive;
mod stringify;

use smallblock_numeric::Unit;
use smallblock_vm::*;

pub const NATIVES: &[Native] = natives! {
    "JSON.parse", 2 => |vm, args| {
        let text = args.get(0).to_flat(vm)?;
        if args.get(1).is_callable(vm) { revive::parse(vm, text, args.get(1)) } else { parse::parse(vm, text, false) }
    };
    "JSON.stringify", 3 => stringify::stringify;
    "JSON.rawJSON", 1 => raw_json;
    "JSON.isRawJSON", 1 => |vm, args| Ok(args.get(0).as_class(vm, Class::RawJson).is_some().into());
};

/// <https://tc39.es/ecma262/#sec-json.rawjson>
fn raw_json(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = args.get(0).to_flat(vm)?;
    let is_forbidden = |unit: Option<u16>| unit.is_none_or(|unit| b"\t\n\r []{}".map(u16::from).contains(&unit));
    if is_forbidden(text.unit(vm, 0)) || is_forbidden(text.units(vm).iter().next_back()) {
        return Err(vm.throw_error(ErrorKind::Syntax, "Invalid value for JSON.rawJSON"));
    }
    parse::parse(vm, text, false)?;
    let shape = Shape::root(vm, None, Class::RawJson, 0, 1)?;
    let object = Object::new(vm, shape)?;
    object.add_property(vm, vm.names.raw_json, text.into(), Attributes::ALL)?;
    object.set_integrity(vm, Integrity::Frozen)?;
    Ok(object.into())
}

/// How many leading units stand for themselves between quotes: all but `"`, `\` and control characters.
#[inline(always)]
fn plain_run<U: Unit>(units: &[U]) -> usize {
    let (bits, lanes) = (8 * size_of::<U>(), 8 / size_of::<U>());
    let (ones, mut skipped) = (u64::MAX / ((1 << bits) - 1), 0);
    for chunk in units.chunks_exact(lanes) {
        let word = match U::as_bytes(chunk).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => (0..lanes).fold(0, |word, lane| word | u64::from(chunk[lane].into()) << (lane * bits)),
        };
        // A borrow can mark units after the first true one, but never before it.
        let below = |word: u64, bound: u64| word.wrapping_sub(ones * bound) & !word;
        let equal = |byte: u8| below(word ^ (ones * u64::from(byte)), 1);
        let marks = (below(word, 0x20) | equal(b'"') | equal(b'\\')) & (ones << (bits - 1));
        if marks != 0 {
            return skipped + marks.trailing_zeros() as usize / bits;
        }
        skipped += lanes;
    }
    skipped + units[skipped..].iter().take_while(|&&unit| !matches!(unit.into(), ..0x20 | 0x22 | 0x5c)).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_run_stops_at_exactly_the_special_bytes() {
        for byte in 0..=255 {
            for at in 0..19 {
                let mut text = [0xa2; 19];
                text[at] = byte;
                let expected = if byte < 0x20 || byte == b'"' || byte == b'\\' { at } else { text.len() };
                assert_eq!(super::plain_run(&text), expected);
                let mut wide = [0x8022; 19];
                wide[at] = u16::from(byte);
                assert_eq!(super::plain_run(&wide), expected);
            }
        }
    }
}
