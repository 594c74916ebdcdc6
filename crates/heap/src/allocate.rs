//! Allocation, and the budgets that decide when it asks for a collection.

use crate::cell::{MAX_SMALL_SIZE, Ref};
use crate::heap::{Collection, Heap, Space};
use crate::old::Pool;
use crate::region::{PAGE, State};

/// Under stress, one collection in this many is major.
const STRESS_MAJOR_INTERVAL: u64 = 16;
/// The least external data that young cells may gain between scavenges.
const MIN_EXTERNAL_BUDGET: usize = 8 << 20;

impl Heap {
    /// The nursery's fast path. `size` is a multiple of 8, from 8 to [`MAX_SMALL_SIZE`].
    #[inline(always)]
    pub fn bump(&mut self, size: u32) -> Option<Ref> {
        debug_assert!(size.is_multiple_of(8) && (8..=MAX_SMALL_SIZE).contains(&size));
        let cell = self.top;
        if cell + size > self.limit {
            return None;
        }
        self.top = cell + size;
        // SAFETY: `top` is never below `young_start`, which is above the image.
        Some(unsafe { Ref::new_unchecked(cell) })
    }

    /// Allocates `size` zeroed bytes, or says which collection to run before [`Heap::allocate_after_collection`].
    pub fn allocate(&mut self, size: usize, space: Space) -> Result<Ref, Collection> {
        let size = round_size(size).ok_or(Collection::Major)?;
        if space == Space::Young
            && size <= MAX_SMALL_SIZE
            && let Some(cell) = self.bump(size)
        {
            return Ok(cell);
        }
        match self.collection_due(size, space) {
            Some(_) if !self.can_charge(size.next_multiple_of(PAGE) as usize) => Err(Collection::Major),
            Some(collection) => Err(collection),
            None => self.place(size, space).ok_or(Collection::Major),
        }
    }

    /// Allocates whatever the soft budgets say. `None` means that the memory limit is reached.
    pub fn allocate_after_collection(&mut self, size: usize, space: Space) -> Option<Ref> {
        self.place(round_size(size)?, space)
    }

    fn collection_due(&mut self, size: u32, space: Space) -> Option<Collection> {
        if self.config.stress {
            self.stress_countdown -= 1;
            if self.stress_countdown == 0 {
                // An uneven interval keeps a loop from being interrupted at the same place every time.
                let count = self.history.minor_collections + self.history.major_collections + 1;
                self.stress_countdown = 1 + (count.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as u32;
                let major = count.is_multiple_of(STRESS_MAJOR_INTERVAL);
                return Some(if major { Collection::Major } else { Collection::Minor });
            }
        }
        let (young, bytes) = (&self.young, size as usize);
        let born_young = space == Space::Young && (size <= MAX_SMALL_SIZE || bytes <= young.max_large_size());
        if self.old_budget < if born_young { 0 } else { bytes as isize } {
            return Some(Collection::Major);
        }
        let young_is_full = if size <= MAX_SMALL_SIZE {
            self.top + size > young.page_end && young.allocated >= young.capacity
        } else {
            young.large_allocated + bytes > young.capacity.max(4 * bytes)
        };
        ((born_young && young_is_full) || self.young_externals_exceed_budget()).then_some(Collection::Minor)
    }

    pub(crate) fn young_externals_exceed_budget(&self) -> bool {
        self.externals.recent_bytes > self.young.capacity.max(MIN_EXTERNAL_BUDGET)
    }

    fn place(&mut self, size: u32, space: Space) -> Option<Ref> {
        let cell = match space {
            _ if size > MAX_SMALL_SIZE => self.place_large(size, space),
            Space::Young => self.place_in_nursery(size).or_else(|| self.place_in_pool(size, Pool::Ordinary)),
            Space::Old => self.place_in_pool(size, Pool::Ordinary),
            Space::Fixed => self.place_in_pool(size, Pool::Fixed),
        };
        Ref::new(cell?)
    }

    fn place_in_nursery(&mut self, size: u32) -> Option<u32> {
        if self.top + size > self.young.page_end {
            if !self.can_charge(PAGE as usize) {
                return None;
            }
            let page =
                self.young.take_page(if self.young.promote_all { State::Intermediate } else { State::Nursery })?;
            self.cage.write_gap(self.top, self.young.page_end);
            (self.top, self.young.page_end) = (page, page + PAGE);
            self.young.allocated += PAGE as usize;
        }
        self.top += size;
        self.limit = if self.config.stress { self.top } else { self.young.page_end };
        Some(self.top - size)
    }

    fn place_in_pool(&mut self, size: u32, pool: Pool) -> Option<u32> {
        let may_grow = self.can_charge(PAGE as usize);
        let cell = self.old.allocate(pool, size, may_grow)?;
        self.cage.fill(cell, size, 0);
        self.old_budget -= size as isize;
        Some(cell)
    }

    fn place_large(&mut self, size: u32, space: Space) -> Option<u32> {
        let footprint = size.next_multiple_of(PAGE) as usize;
        if !self.can_charge(footprint) {
            return None;
        }
        if space == Space::Young
            && size as usize <= self.young.max_large_size()
            && let Some(cell) = self.young.region.take(size, State::Large, true)
        {
            self.young.large.push(cell);
            self.young.large_allocated += footprint;
            return Some(cell);
        }
        let cell = self.old.allocate_large(size, true)?;
        // A cell bigger than the budget has just had its major collection, and must not make another due at once.
        if footprint as isize <= self.old_budget {
            self.old_budget -= footprint as isize;
        }
        Some(cell)
    }
}

fn round_size(size: usize) -> Option<u32> {
    (size <= (u32::MAX - 2 * PAGE) as usize).then(|| (size as u32).max(8).next_multiple_of(8))
}
