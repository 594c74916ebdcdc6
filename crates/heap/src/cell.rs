//! References, and the layouts that describe cells.

use std::num::NonZeroU32;

/// A word that was allocated but never given a kind.
pub(crate) const FILLER: u8 = 0;
/// An unused range, whose size in bytes is at offset 4.
pub(crate) const FREE: u8 = 1;
/// A cell that has been copied to the offset held at offset 4.
pub(crate) const FORWARDED: u8 = 2;
/// Every byte of memory freed under stress.
pub(crate) const POISON: u8 = 3;
/// The lowest kind that belongs to the heap's user.
pub const FIRST_KIND: u8 = 4;

/// Offsets below this are never cells, and read as zero.
pub(crate) const FIRST_OFFSET: u32 = 4096;
/// Cells bigger than this get pages of their own.
pub const MAX_SMALL_SIZE: u32 = 16 << 10;
/// What a major collection writes to both the key and the value of an ephemeron whose key died.
pub const CLEARED_EPHEMERON: u64 = 1;

/// Values from here up are never references.
pub(crate) const VALUE_REF_END: u64 = 5 << 32;
/// Marks a 32-bit reference word as raw data.
pub(crate) const RAW_BIT: u32 = 1;
/// Makes a 32-bit reference word in a weak position strong.
pub(crate) const STRONG_BIT: u32 = 2;

/// The offset of a cell in its cage.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Ref(NonZeroU32);

impl Ref {
    /// `None` for offset 0.
    #[inline(always)]
    pub const fn new(offset: u32) -> Option<Ref> {
        match NonZeroU32::new(offset) {
            Some(offset) => Some(Ref(offset)),
            None => None,
        }
    }

    /// # Safety
    /// `offset` must not be 0.
    #[inline(always)]
    pub const unsafe fn new_unchecked(offset: u32) -> Ref {
        // SAFETY: the caller rules out 0.
        Ref(unsafe { NonZeroU32::new_unchecked(offset) })
    }

    #[inline(always)]
    pub const fn offset(self) -> u32 {
        self.0.get()
    }
}

/// The cell that a 64-bit value refers to, if any. The high half of such a value is a tag that the heap preserves.
#[inline(always)]
pub const fn value_ref(value: u64) -> Option<Ref> {
    if value >= FIRST_OFFSET as u64 && value < VALUE_REF_END { Ref::new(value as u32) } else { None }
}

/// What the variable part of a cell holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Items {
    Raw,
    /// Every 8-byte word is a value.
    Values,
    /// Every 4-byte word is a strong reference.
    Refs,
    /// Every 4-byte word is a weak reference.
    WeakRefs,
    /// Pairs of values: a key, then a value that lives only as long as the key does.
    Ephemerons,
}

/// The size of one kind of cell, and where its references are.
///
/// A 32-bit reference word is 0 for none, and raw data if odd. In a weak position, `offset | 2` is strong.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Bytes before the items.
    pub size: u16,
    /// Bytes per item, or 0 for a fixed size. The item count is the `u32` at offset 4.
    pub stride: u8,
    /// Bit `i` says that the `u32` at offset `4 * i` is a strong reference.
    pub refs: u32,
    /// Bit `i` says that the `u32` at offset `4 * i` is a weak reference.
    pub weak_refs: u32,
    /// Unless 0, every 8-byte word from this offset up to `size` is a value.
    pub values_from: u16,
    pub items: Items,
    /// Never written after creation, so it goes to an image's read-only part.
    pub read_only: bool,
}

impl Layout {
    /// The smallest cell, with no references.
    pub const NONE: Layout =
        Layout { size: 8, stride: 0, refs: 0, weak_refs: 0, values_from: 0, items: Items::Raw, read_only: false };

    /// The size in bytes of a cell with `count` items.
    #[inline(always)]
    pub const fn cell_size(&self, count: u32) -> usize {
        (self.size as usize + count as usize * self.stride as usize + 7) & !7
    }

    #[inline(always)]
    pub(crate) fn has_slots(&self) -> bool {
        (self.refs | self.weak_refs | u32::from(self.values_from) | self.items as u32) != 0
    }
}
