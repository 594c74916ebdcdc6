//! `Uint8Array` to and from base64 and hexadecimal. <https://tc39.es/ecma262/#sec-uint8array>

use smallblock_vm::{Args, ElementType, ErrorKind, Flat, JsResult, JsString, Native, Object, TypedArray, Units};
use smallblock_vm::{Attributes, Value, Vm, natives};

use super::{as_typed_array, construct, edit_bytes, length_of, view_bytes};
use crate::receiver::incompatible_receiver;

pub(crate) const NATIVES: &[Native] = natives! {
    "Uint8Array.fromBase64", 1 => |vm, args| create(vm, args, Encoding::base64);
    "Uint8Array.fromHex", 1 => |vm, args| create(vm, args, |_, _| Ok(Encoding::Hex));
    "Uint8ArrayPrototype.setFromBase64", 1 => |vm, args| set_from(vm, args, Encoding::base64);
    "Uint8ArrayPrototype.setFromHex", 1 => |vm, args| set_from(vm, args, |_, _| Ok(Encoding::Hex));
    "Uint8ArrayPrototype.toBase64", 0 => to_base64;
    "Uint8ArrayPrototype.toHex", 0 => to_hex;
};

struct Alphabet {
    digits: [u8; 64],
    /// What each character stands for. It is 64 or more if that is not a digit.
    values: [u8; 256],
}

impl Alphabet {
    const fn ending_in(last: [u8; 2]) -> Alphabet {
        let mut digits = *b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789..";
        [digits[62], digits[63]] = last;
        let (mut values, mut value) = ([u8::MAX; 256], 0);
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Alphabet { digits, values }
    }
}

static ALPHABETS: [(&str, &Alphabet); 2] =
    [("base64", &Alphabet::ending_in(*b"+/")), ("base64url", &Alphabet::ending_in(*b"-_"))];

#[derive(Clone, Copy, PartialEq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

const LAST_CHUNKS: [(&str, LastChunk); 3] =
    [("loose", LastChunk::Loose), ("strict", LastChunk::Strict), ("stop-before-partial", LastChunk::StopBeforePartial)];

#[derive(Clone, Copy)]
enum Encoding {
    Base64(&'static Alphabet, LastChunk),
    Hex,
}

type ReadOptions = fn(&mut Vm, Value) -> JsResult<Encoding>;

/// How many characters were used, or what is wrong with them.
type Outcome = Result<usize, &'static str>;

impl Encoding {
    fn base64(vm: &mut Vm, options: Value) -> JsResult<Encoding> {
        let options = options_object(vm, options)?;
        let alphabet = choose(vm, options, "alphabet", &ALPHABETS)?;
        Ok(Encoding::Base64(alphabet, choose(vm, options, "lastChunkHandling", &LAST_CHUNKS)?))
    }

    /// At most `limit` bytes. After an error, they are the ones that came before it.
    fn decode(self, vm: &mut Vm, text: Flat, limit: usize) -> JsResult<(Vec<u8>, Outcome)> {
        let most = limit.min(text.units(vm).len());
        vm.reserve_scratch(most)?;
        let mut bytes = Vec::with_capacity(most);
        let outcome = match self {
            Encoding::Base64(alphabet, last) => decode_base64(text.units(vm), alphabet, last, limit, &mut bytes),
            Encoding::Hex => decode_hex(text.units(vm), limit, &mut bytes),
        };
        Ok((bytes, outcome))
    }
}

/// <https://tc39.es/ecma262/#sec-frombase64>
fn decode_base64(text: Units, alphabet: &Alphabet, last: LastChunk, limit: usize, bytes: &mut Vec<u8>) -> Outcome {
    const INCOMPLETE: &str = "The base64 input ends in an incomplete chunk";
    const BAD_CHARACTER: &str = "Found a character that cannot be part of a valid base64 string";
    const PAD: u16 = b'=' as u16;
    if limit == 0 {
        return Ok(0);
    }
    let mut units = text.iter().enumerate().filter(|(_, unit)| !matches!(unit, 0x09 | 0x0a | 0x0c | 0x0d | 0x20));
    let (mut read, mut chunk, mut digits) = (0, 0u32, 0);
    let is_padded = loop {
        let Some((index, unit)) = units.next() else { break false };
        if unit == PAD {
            break true;
        }
        let value = alphabet.values.get(usize::from(unit)).filter(|&&value| value < 64).ok_or(BAD_CHARACTER)?;
        // With this digit the chunk would give `digits` bytes.
        if digits > limit - bytes.len() {
            return Ok(read);
        }
        (chunk, digits) = (chunk << 6 | u32::from(*value), digits + 1);
        if digits == 4 {
            bytes.extend_from_slice(&chunk.to_be_bytes()[1..]);
            (read, chunk, digits) = (index + 1, 0, 0);
            if bytes.len() == limit {
                return Ok(read);
            }
        }
    };
    if is_padded {
        if digits < 2 {
            return Err(BAD_CHARACTER);
        }
        if digits == 2 {
            match units.next() {
                None if last == LastChunk::StopBeforePartial => return Ok(read),
                None => return Err(INCOMPLETE),
                Some((_, PAD)) => {}
                Some(_) => return Err(BAD_CHARACTER),
            }
        }
        if units.next().is_some() {
            return Err(BAD_CHARACTER);
        }
    } else if digits == 0 {
        return Ok(text.len());
    } else if last == LastChunk::StopBeforePartial {
        return Ok(read);
    } else if last == LastChunk::Strict || digits == 1 {
        return Err(INCOMPLETE);
    }
    let chunk = (chunk << (6 * (4 - digits))).to_be_bytes();
    if last == LastChunk::Strict && chunk[digits] != 0 {
        return Err("The base64 input ends in padding bits that are not zero");
    }
    bytes.extend_from_slice(&chunk[1..digits]);
    Ok(text.len())
}

/// <https://tc39.es/ecma262/#sec-fromhex>
fn decode_hex(text: Units, limit: usize, bytes: &mut Vec<u8>) -> Outcome {
    const MALFORMED: &str = "Input string must contain hex characters in even length";
    if !text.len().is_multiple_of(2) {
        return Err(MALFORMED);
    }
    let digit = |index| char::from_u32(text.at(index).into()).and_then(|digit| digit.to_digit(16)).ok_or(MALFORMED);
    for index in 0..limit.min(text.len() / 2) {
        bytes.push((digit(2 * index)? << 4 | digit(2 * index + 1)?) as u8);
    }
    Ok(2 * bytes.len())
}

/// <https://tc39.es/ecma262/#sec-getoptionsobject>
fn options_object(vm: &mut Vm, options: Value) -> JsResult<Option<Object>> {
    match options.as_object() {
        None if !options.is_undefined() => Err(vm.type_error_about("", options, " is not an object")),
        options => Ok(options),
    }
}

fn option(vm: &mut Vm, options: Option<Object>, name: &str) -> JsResult<Value> {
    options.map_or(Ok(Value::UNDEFINED), |options| vm.key(name).and_then(|key| options.get(vm, key)))
}

/// The choice that an option names. The first is the default.
fn choose<T: Copy>(vm: &mut Vm, options: Option<Object>, name: &str, choices: &[(&str, T)]) -> JsResult<T> {
    let value = option(vm, options, name)?;
    if value.is_undefined() {
        return Ok(choices[0].1);
    }
    let text = value.as_string().map(|text| text.to_rust(vm)).transpose()?;
    let choice = choices.iter().find(|choice| Some(choice.0) == text.as_deref());
    choice.map(|choice| choice.1).ok_or_else(|| vm.type_error_about("", value, &format!(" is not a valid {name}")))
}

/// <https://tc39.es/ecma262/#sec-validateuint8array>
fn this(vm: &mut Vm, args: Args) -> JsResult<TypedArray> {
    let array = as_typed_array(vm, args.this()).filter(|array| array.element_type(vm) == ElementType::Uint8);
    array.ok_or_else(|| incompatible_receiver(vm, args))
}

fn require_string(vm: &mut Vm, value: Value) -> JsResult<Flat> {
    value.as_string().ok_or_else(|| vm.type_error_about("", value, " is not a string"))?.flatten(vm)
}

fn create(vm: &mut Vm, args: Args, read_options: ReadOptions) -> JsResult<Value> {
    let text = require_string(vm, args.get(0))?;
    let (bytes, outcome) = read_options(vm, args.get(1))?.decode(vm, text, usize::MAX)?;
    outcome.map_err(|message| vm.throw_error(ErrorKind::Syntax, message))?;
    let array = construct::create(vm, ElementType::Uint8, bytes.len() as u64)?;
    edit_bytes(vm, array, 0..bytes.len() as u64, |target| target.copy_from_slice(&bytes));
    Ok(array.into())
}

fn set_from(vm: &mut Vm, args: Args, read_options: ReadOptions) -> JsResult<Value> {
    let (array, text) = (this(vm, args)?, require_string(vm, args.get(0))?);
    let encoding = read_options(vm, args.get(1))?;
    let length = length_of(vm, array)?;
    let (bytes, outcome) = encoding.decode(vm, text, length as usize)?;
    edit_bytes(vm, array, 0..bytes.len() as u64, |target| target.copy_from_slice(&bytes));
    let read = outcome.map_err(|message| vm.throw_error(ErrorKind::Syntax, message))?;
    let result = Object::plain(vm)?;
    for (name, count) in [("read", read), ("written", bytes.len())] {
        let key = vm.key(name)?;
        result.add_property(vm, key, (count as u64).into(), Attributes::ALL)?;
    }
    Ok(result.into())
}

/// Room for a string's characters, once it is known that they will fit in one.
fn text_buffer(vm: &mut Vm, length: u64) -> JsResult<Vec<u8>> {
    smallblock_vm::StringBuilder::default().check(vm, length as usize)?;
    Ok(Vec::with_capacity(length as usize))
}

/// <https://tc39.es/ecma262/#sec-uint8array.prototype.tobase64>
fn to_base64(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, options) = (this(vm, args)?, options_object(vm, args.get(0))?);
    let alphabet = choose(vm, options, "alphabet", &ALPHABETS)?;
    let omit_padding = option(vm, options, "omitPadding")?.to_boolean(vm);
    let length = length_of(vm, array)?;
    let mut text = text_buffer(vm, length.div_ceil(3) * 4)?;
    view_bytes(vm, array, 0..length, |bytes| {
        for chunk in bytes.chunks(3) {
            let bits = (0..3).fold(0, |bits, index| bits << 8 | usize::from(*chunk.get(index).unwrap_or(&0)));
            text.extend([18, 12, 6, 0].map(|shift| alphabet.digits[bits >> shift & 63]));
        }
    });
    let (digits, padded) = ((length as usize * 4).div_ceil(3), text.len());
    text[digits..].fill(b'=');
    JsString::new(vm, Units::Latin1(&text[..if omit_padding { digits } else { padded }])).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-uint8array.prototype.tohex>
fn to_hex(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = this(vm, args)?;
    let length = length_of(vm, array)?;
    let mut text = text_buffer(vm, length * 2)?;
    view_bytes(vm, array, 0..length, |bytes| {
        for &byte in bytes {
            text.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
    });
    JsString::new(vm, Units::Latin1(&text)).map(Value::from)
}
