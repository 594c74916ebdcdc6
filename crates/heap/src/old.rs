//! The old generation: pages swept lazily into ranges for bump allocation, and large cells.
//!
//! Marking sets a bit for every word of a small cell, so sweeping reads only the bitmap.

use crate::cage::{Bitmap, Cage};
use crate::region::{PAGE, Region, State};

/// Smaller gaps are not worth a trip through the slow path.
const MIN_RANGE: u32 = 32;
const SIZE_CLASSES: usize = PAGE.ilog2() as usize + 1;
/// A page with less free space than this is not swept for allocation.
const MIN_FREE_TO_SWEEP: u32 = PAGE / 32;

/// Selects one of the two sets of small-cell pages.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Ordinary,
    Fixed,
}

#[derive(Default)]
struct Pages {
    top: u32,
    limit: u32,
    all: Vec<u32>,
    to_sweep: Vec<u32>,
    /// `ranges[n]` holds free ranges of at least `1 << n` bytes, as start and end.
    ranges: [Vec<(u32, u32)>; SIZE_CLASSES],
}

impl Pages {
    fn add_range(&mut self, cage: Cage, start: u32, end: u32) {
        cage.write_gap(start, end);
        if end - start >= MIN_RANGE {
            self.ranges[(end - start).ilog2() as usize].push((start, end));
        }
    }

    fn retire_current_range(&mut self, cage: Cage) {
        self.add_range(cage, self.top, self.limit);
        (self.top, self.limit) = (0, 0);
    }
}

pub(crate) struct Old {
    cage: Cage,
    marks: Bitmap,
    pub region: Region,
    pools: [Pages; 2],
    large: Vec<u32>,
}

impl Old {
    pub fn new(cage: Cage, marks: Bitmap, region: Region) -> Old {
        Old { cage, marks, region, pools: Default::default(), large: Vec::new() }
    }

    /// Allocates a small cell without zeroing it. Takes a new page only if `may_grow`.
    #[inline(always)]
    pub fn allocate(&mut self, pool: Pool, size: u32, may_grow: bool) -> Option<u32> {
        let pages = &self.pools[pool as usize];
        if pages.limit - pages.top < size {
            self.refill(pool, size, may_grow)?;
        }
        let pages = &mut self.pools[pool as usize];
        pages.top += size;
        Some(pages.top - size)
    }

    #[inline(never)]
    fn refill(&mut self, pool: Pool, size: u32, may_grow: bool) -> Option<()> {
        self.pools[pool as usize].retire_current_range(self.cage);
        let class = size.next_power_of_two().ilog2() as usize;
        loop {
            let pages = &mut self.pools[pool as usize];
            if let Some(range) = pages.ranges[class..].iter_mut().find_map(Vec::pop) {
                (pages.top, pages.limit) = range;
                return Some(());
            }
            if let Some(page) = pages.to_sweep.pop() {
                self.sweep(pool, page);
            } else if may_grow {
                let page = self.region.take(PAGE, State::Swept, false)?;
                pages.all.push(page);
                (pages.top, pages.limit) = (page, page + PAGE);
                return Some(());
            } else {
                return None;
            }
        }
    }

    pub fn allocate_large(&mut self, size: u32, zeroed: bool) -> Option<u32> {
        let cell = self.region.take(size, State::Large, zeroed)?;
        self.large.push(cell);
        Some(cell)
    }

    fn sweep(&mut self, pool: Pool, page: u32) {
        self.region.page_mut(page).state = State::Swept;
        for (start, end) in gaps(self.marks, page) {
            self.pools[pool as usize].add_range(self.cage, start, end);
        }
    }

    /// Labels a page's dead cells as gaps, so that the conservative scan cannot revive them.
    pub fn make_walkable(&mut self, page: u32) {
        if self.region.page(page).state == State::Unswept {
            self.region.page_mut(page).state = State::Swept;
            gaps(self.marks, page).for_each(|(start, end)| self.cage.write_gap(start, end));
        }
    }

    /// Gives up all free ranges, which the coming mark phase finds again.
    pub fn stop_allocating(&mut self) {
        for pages in &mut self.pools {
            pages.retire_current_range(self.cage);
            pages.to_sweep.clear();
            pages.ranges.iter_mut().for_each(Vec::clear);
        }
    }

    /// After marking, frees the empty pages and queues the others for sweeping.
    pub fn reclaim(&mut self, poison: bool) {
        let Old { cage, marks, region, pools, large } = self;
        for Pages { all, to_sweep, .. } in pools {
            all.retain(|&page| {
                let marked = marks.covered_bytes(page, page + PAGE);
                if poison {
                    gaps(*marks, page).for_each(|(start, end)| cage.poison(start, end));
                }
                region.page_mut(page).state = State::Unswept;
                if marked == 0 {
                    region.release(page);
                } else if PAGE - marked >= MIN_FREE_TO_SWEEP {
                    to_sweep.push(page);
                }
                marked != 0
            });
        }
        large.retain(|&cell| {
            if !marks.get(cell) {
                if poison {
                    cage.poison(cell, cell + region.run_size(cell));
                }
                region.release(cell);
            }
            marks.get(cell)
        });
    }
}

/// The unmarked ranges of a page.
fn gaps(marks: Bitmap, page: u32) -> impl Iterator<Item = (u32, u32)> {
    let (mut cursor, end) = (page, page + PAGE);
    std::iter::from_fn(move || {
        let start = marks.find(cursor, end, false);
        cursor = marks.find(start, end, true);
        (start < end).then_some((start, cursor))
    })
}
