//! The first byte of every cell, and the table that tells the collector each kind's layout.

use smallblock_heap::{FIRST_KIND, Items, Layout};

use super::with_items;
use crate::ic::Feedback;
use crate::shape::{PropertyTable, Validity};
use crate::*;

pub const LATIN1: u8 = FIRST_KIND;
pub const UTF16: u8 = 5;
pub const SLICE: u8 = 6;
pub const ROPE: u8 = 7;
pub const SYMBOL: u8 = 8;
pub const BIGINT: u8 = 9;
pub const VALUES: u8 = 10;
pub const WEAK_WORDS: u8 = 11;
pub const BYTES: u8 = 12;
/// [`Bytes`] that never change.
pub const FROZEN_BYTES: u8 = 13;
pub const EPHEMERONS: u8 = 14;
pub const SHAPE: u8 = 15;
pub const PROPERTY_TABLE: u8 = 16;
pub const VALIDITY: u8 = 17;
pub const FUNCTION_INFO: u8 = 18;
pub const FEEDBACK: u8 = 19;
pub const SCRIPT: u8 = 20;
pub const REALM: u8 = 21;
pub const ARRAY: u8 = 60;
pub const FUNCTION: u8 = 61;
pub const ARRAY_BUFFER: u8 = 62;
pub const TYPED_ARRAY: u8 = 63;
/// `OBJECT + n` is an object with `n` value slots inside it, so that its size needs no look at its shape.
pub const OBJECT: u8 = 64;
pub const MAX_OBJECT_SLOTS: u8 = 160;

const fn frozen(layout: Layout) -> Layout {
    Layout { read_only: true, ..layout }
}

const fn object(own: Layout) -> Layout {
    Layout { refs: own.refs | Object::LAYOUT.refs, ..own }
}

pub(crate) static LAYOUTS: [Layout; 256] = {
    let mut table = [Layout::NONE; 256];
    table[LATIN1 as usize] = frozen(with_items(JsString::LAYOUT, Items::Raw, 1));
    table[UTF16 as usize] = frozen(with_items(JsString::LAYOUT, Items::Raw, 2));
    table[SLICE as usize] = Slice::LAYOUT;
    table[ROPE as usize] = Rope::LAYOUT;
    table[SYMBOL as usize] = frozen(Symbol::LAYOUT);
    table[BIGINT as usize] = frozen(with_items(BigInt::LAYOUT, Items::Raw, 8));
    table[VALUES as usize] = with_items(ValueArray::LAYOUT, Items::Values, 8);
    table[WEAK_WORDS as usize] = with_items(WeakArray::LAYOUT, Items::WeakRefs, 4);
    table[BYTES as usize] = with_items(Bytes::LAYOUT, Items::Raw, 1);
    table[FROZEN_BYTES as usize] = frozen(table[BYTES as usize]);
    table[EPHEMERONS as usize] = with_items(Ephemerons::LAYOUT, Items::Ephemerons, 16);
    table[SHAPE as usize] = Shape::LAYOUT;
    table[PROPERTY_TABLE as usize] = with_items(PropertyTable::LAYOUT, Items::Refs, 4);
    table[VALIDITY as usize] = Validity::LAYOUT;
    table[FUNCTION_INFO as usize] = FunctionInfo::LAYOUT;
    table[FEEDBACK as usize] = with_items(Feedback::LAYOUT, Items::WeakRefs, 4);
    table[SCRIPT as usize] = Script::LAYOUT;
    table[REALM as usize] = with_items(Realm::LAYOUT, Items::Refs, 4);
    table[ARRAY as usize] = object(Array::LAYOUT);
    table[FUNCTION as usize] = object(Function::LAYOUT);
    table[ARRAY_BUFFER as usize] = object(ArrayBuffer::LAYOUT);
    table[TYPED_ARRAY as usize] = object(TypedArray::LAYOUT);
    let mut slots = 0;
    while slots <= MAX_OBJECT_SLOTS as u16 {
        let header = Object::SIZE as u16;
        let values_from = if slots == 0 { 0 } else { header };
        table[OBJECT as usize + slots as usize] = Layout { size: header + 8 * slots, values_from, ..Object::LAYOUT };
        slots += 1;
    }
    table
};
