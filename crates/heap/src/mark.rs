//! Finds every cell that is strongly reachable.

use std::collections::HashMap;

use crate::cage::{Bitmap, Cage};
use crate::cell::{
    CLEARED_EPHEMERON, FIRST_KIND, Layout, MAX_SMALL_SIZE, RAW_BIT, Ref, STRONG_BIT, VALUE_REF_END, value_ref,
};
use crate::heap::RootVisitor;
use crate::trace::{SlotVisitor, each_word, trace};

/// Cells wait this many turns between being prefetched and being scanned.
const PREFETCH_DISTANCE: usize = 8;

/// A cell is white while its first bit is clear, grey while on the work list, and black afterwards. A small black
/// cell has the bits of all its words set.
pub(crate) struct Marker<'a> {
    cage: Cage,
    layouts: &'a [Layout; 256],
    marks: Bitmap,
    /// Cells below this are immortal, and are not traced.
    floor: u32,
    work: &'a mut Vec<u32>,
    /// Weak slots whose targets were white when they were seen.
    weak_slots: Vec<u32>,
    /// The entries of each ephemeron table reached, as start and end.
    tables: Vec<(u32, u32)>,
    /// For a white key, the index in `waiting` of the last entry found to have it.
    waiting_by_key: HashMap<u32, usize>,
    /// An ephemeron's slot, and the previous entry with the same key.
    waiting: Vec<(u32, Option<usize>)>,
    pub marked_bytes: usize,
}

impl<'a> Marker<'a> {
    pub fn new(cage: Cage, layouts: &'a [Layout; 256], marks: Bitmap, floor: u32, work: &'a mut Vec<u32>) -> Self {
        Marker {
            cage,
            layouts,
            marks,
            floor,
            work,
            weak_slots: Vec::new(),
            tables: Vec::new(),
            waiting_by_key: HashMap::new(),
            waiting: Vec::new(),
            marked_bytes: 0,
        }
    }

    #[inline(always)]
    fn is_live(&self, cell: u32) -> bool {
        cell < self.floor || self.marks.get(cell)
    }

    #[inline(always)]
    pub fn mark(&mut self, cell: u32) {
        if cell >= self.floor && self.marks.insert(cell) {
            self.work.push(cell);
        }
    }

    #[inline(always)]
    fn mark_value(&mut self, value: u64) {
        if value < VALUE_REF_END {
            self.mark(value as u32);
        }
    }

    #[inline(always)]
    fn mark_word(&mut self, word: u32) {
        if word & RAW_BIT == 0 {
            self.mark(word & !STRONG_BIT);
        }
    }

    /// Treats the slots of an immortal cell as roots.
    pub fn scan_immortal(&mut self, cell: u32) {
        let layouts = self.layouts;
        trace(self.cage, cell, &layouts[usize::from(self.cage.kind(cell))], self);
    }

    /// Marks everything reachable from what is marked. Each ephemeron is looked at no more than twice.
    pub fn finish(&mut self) {
        // Tables wait until all else is marked, by when most keys that live are known to.
        self.drain();
        let mut next_table = 0;
        while let Some(&(start, end)) = self.tables.get(next_table) {
            next_table += 1;
            each_word::<16>(start, end, |entry| match self.white_key(entry) {
                None => self.value(entry + 8),
                Some(key)
                    if value_ref(self.cage.read(entry + 8)).is_some_and(|value| !self.is_live(value.offset())) =>
                {
                    let previous = self.waiting_by_key.insert(key, self.waiting.len());
                    self.waiting.push((entry, previous));
                }
                Some(_) => {}
            });
            self.drain();
        }
    }

    fn white_key(&self, entry: u32) -> Option<u32> {
        value_ref(self.cage.read(entry)).map(Ref::offset).filter(|&key| !self.is_live(key))
    }

    fn drain(&mut self) {
        let mut queue = [0; PREFETCH_DISTANCE];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DISTANCE
                && let Some(cell) = self.work.pop()
            {
                self.cage.prefetch(cell);
                queue[entered % PREFETCH_DISTANCE] = cell;
                entered += 1;
            }
            if entered == left {
                return;
            }
            self.blacken(queue[left % PREFETCH_DISTANCE]);
            left += 1;
        }
    }

    #[inline(always)]
    fn blacken(&mut self, cell: u32) {
        let (kind, layouts) = (self.cage.kind(cell), self.layouts);
        assert!(kind >= FIRST_KIND, "reference to {cell:#x}, which is not a live cell");
        let layout = &layouts[usize::from(kind)];
        let size = self.cage.cell_size(cell, layout);
        self.marked_bytes += size as usize;
        if size <= MAX_SMALL_SIZE {
            self.marks.insert_span(cell, size);
        }
        trace(self.cage, cell, layout, self);
        if !self.waiting_by_key.is_empty() {
            self.wake_ephemerons(cell);
        }
    }

    #[inline(never)]
    fn wake_ephemerons(&mut self, key: u32) {
        let mut next = self.waiting_by_key.remove(&key);
        while let Some((entry, previous)) = next.map(|index| self.waiting[index]) {
            self.value(entry + 8);
            next = previous;
        }
    }

    /// Clears the weak references and ephemerons whose targets were not marked.
    pub fn clear_dead_references(&self) {
        for &slot in &self.weak_slots {
            if !self.is_live(self.cage.read(slot)) {
                self.cage.write(slot, 0u32);
            }
        }
        for &(start, end) in &self.tables {
            each_word::<16>(start, end, |entry| {
                if self.white_key(entry).is_some() {
                    self.cage.write(entry, [CLEARED_EPHEMERON; 2]);
                }
            });
        }
    }
}

impl SlotVisitor for Marker<'_> {
    #[inline(always)]
    fn value(&mut self, slot: u32) {
        self.mark_value(self.cage.read(slot));
    }

    #[inline(always)]
    fn strong(&mut self, slot: u32) {
        self.mark_word(self.cage.read(slot));
    }

    #[inline(always)]
    fn weak(&mut self, slot: u32) {
        let word = self.cage.read(slot);
        if word & (RAW_BIT | STRONG_BIT) != 0 {
            self.mark_word(word);
        } else if !self.is_live(word) {
            self.weak_slots.push(slot);
        }
    }

    fn ephemerons(&mut self, start: u32, end: u32) {
        self.tables.push((start, end));
    }
}

impl RootVisitor for Marker<'_> {
    fn values(&mut self, values: &mut [u64]) {
        values.iter().for_each(|&value| self.mark_value(value));
    }

    fn refs(&mut self, refs: &mut [u32]) {
        refs.iter().for_each(|&word| self.mark_word(word));
    }
}
