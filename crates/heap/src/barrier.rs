//! The write barrier and the remembered set.

use crate::cage::Bitmap;
use crate::cell::{Ref, value_ref};
use crate::heap::Heap;

const CARD_SIZE: u32 = 256;

/// The part of one cell that lies in one aligned block of `CARD_SIZE` bytes.
///
/// A scavenge reads a card through its cell's current layout, so it is safe whatever the slots have come to hold,
/// and even if the cell has changed kind.
#[derive(Clone, Copy)]
pub(crate) struct Card {
    pub cell: u32,
    pub start: u32,
}

impl Card {
    pub fn end(self) -> u32 {
        (self.start | (CARD_SIZE - 1)) + 1
    }
}

/// The cards outside the young generation that may refer into it.
pub(crate) struct RememberedSet {
    /// Set at the start of each card. Young offsets are never cards, so the scavenger borrows their bits.
    pub members: Bitmap,
    cards: Vec<Card>,
}

impl RememberedSet {
    pub fn new(members: Bitmap) -> RememberedSet {
        RememberedSet { members, cards: Vec::new() }
    }

    #[inline]
    pub fn insert(&mut self, cell: u32, slot: u32) {
        let start = cell.max(slot & !(CARD_SIZE - 1));
        if self.members.insert(start) {
            self.cards.push(Card { cell, start });
        }
    }

    pub fn take(&mut self) -> Vec<Card> {
        self.cards.iter().for_each(|card| self.members.remove(card.start));
        std::mem::take(&mut self.cards)
    }

    pub fn retain_cells(&mut self, is_live: impl Fn(u32) -> bool) {
        for card in self.take().into_iter().filter(|card| is_live(card.cell)) {
            self.insert(card.cell, card.start);
        }
    }
}

impl Heap {
    /// Follows every store of a reference to `target` into the slot of `holder` at cage offset `slot_offset`.
    /// `wide` is true for a 64-bit value slot.
    #[inline(always)]
    pub fn write_barrier(&mut self, holder: Ref, slot_offset: u32, target: Ref, wide: bool) {
        if !self.is_young(holder) && (target.offset() >= self.barrier_floor || self.in_image(holder)) {
            self.record_write(holder, slot_offset, target, wide);
        }
    }

    /// The slow path of [`Heap::write_barrier`]. Cards make the width of the slot irrelevant to it.
    #[inline(never)]
    pub fn record_write(&mut self, holder: Ref, slot_offset: u32, target: Ref, _wide: bool) {
        if self.is_young(target) && !self.is_young(holder) {
            self.remembered.insert(holder.offset(), slot_offset);
        }
        if self.in_image(holder) && !self.in_image(target) && self.marks.insert(holder.offset()) {
            self.changed_image_cells.push(holder.offset());
        }
    }

    /// The barrier for `value_count` values that were copied or moved in bulk.
    #[inline(always)]
    pub fn write_barrier_range(&mut self, holder: Ref, first_slot_offset: u32, value_count: u32) {
        if !self.is_young(holder) {
            self.record_range(holder, first_slot_offset, value_count);
        }
    }

    #[inline(never)]
    fn record_range(&mut self, holder: Ref, first_slot_offset: u32, value_count: u32) {
        for slot in (0..value_count).map(|index| first_slot_offset + index * 8) {
            if let Some(target) = value_ref(self.cage.read(slot)) {
                self.write_barrier(holder, slot, target, true);
            }
        }
    }

    /// The barrier for `value_count` values that were moved within `holder`. Only the values of remembered cards can be
    /// young, so the rest are not read.
    pub fn write_barrier_move(&mut self, holder: Ref, to: u32, from: u32, value_count: u32) {
        if self.is_young(holder) {
            return;
        }
        let (mut slot, end) = (from, from + value_count * 8);
        while slot < end {
            let card = Card { cell: holder.offset(), start: holder.offset().max(slot & !(CARD_SIZE - 1)) };
            let next = card.end().min(end);
            if self.remembered.members.get(card.start) {
                self.write_barrier_range(holder, to + (slot - from), (next - slot) / 8);
            }
            slot = next;
        }
    }
}
