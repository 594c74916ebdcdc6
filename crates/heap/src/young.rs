//! The young generation's pages, and the policy that sizes its nursery.

use std::collections::VecDeque;

use crate::cage::Cage;
use crate::region::{PAGE, Region, State};

const INITIAL_CAPACITY: usize = 256 << 10;
/// Up to here the nursery grows from allocation alone, to spread the fixed cost of a scavenge.
const BUSY_CAPACITY: usize = 2 << 20;
/// How many freed runs stay poisoned under stress before they are reused.
const QUARANTINE_LENGTH: usize = 16;

pub(crate) struct Young {
    pub region: Region,
    /// Every page of small cells.
    pub pages: Vec<u32>,
    /// Every large cell.
    pub large: Vec<u32>,
    /// The end of the page being allocated from. The heap's limit is lower when a collection is wanted.
    pub page_end: u32,
    /// Bytes of nursery pages handed out since the last scavenge.
    pub allocated: usize,
    /// Bytes of large cells allocated since the last scavenge.
    pub large_allocated: usize,
    /// How much may be allocated between scavenges.
    pub capacity: usize,
    pub max_capacity: usize,
    /// So much is surviving that copying it twice would be a waste.
    pub promote_all: bool,
    scavenges_since_growth: u32,
    quarantine: VecDeque<u32>,
}

impl Young {
    pub fn new(region: Region, max_capacity: usize) -> Young {
        Young {
            page_end: region.start,
            region,
            pages: Vec::new(),
            large: Vec::new(),
            allocated: 0,
            large_allocated: 0,
            capacity: INITIAL_CAPACITY.min(max_capacity),
            max_capacity,
            promote_all: false,
            scavenges_since_growth: 0,
            quarantine: VecDeque::new(),
        }
    }

    pub fn take_page(&mut self, state: State) -> Option<u32> {
        let page = self.region.take(PAGE, state, state != State::Survivor)?;
        self.pages.push(page);
        Some(page)
    }

    /// Bigger cells are born old: they would be scanned whole by every scavenge that they survive.
    pub fn max_large_size(&self) -> usize {
        self.max_capacity / 4
    }

    pub fn release(&mut self, cage: Cage, start: u32, stress: bool) {
        if !stress {
            return self.region.release(start);
        }
        let end = start + self.region.run_size(start);
        cage.poison(start, end);
        for page in (start..end).step_by(PAGE as usize) {
            self.region.page_mut(page).state = State::Free;
        }
        self.quarantine.push_back(start);
        if self.quarantine.len() > QUARANTINE_LENGTH
            && let Some(oldest) = self.quarantine.pop_front()
        {
            self.region.release(oldest);
        }
    }

    /// Starts a new cycle after a scavenge in which `survived` bytes lived.
    pub fn adapt(&mut self, survived: usize) {
        self.promote_all = self.capacity == self.max_capacity && survived > self.capacity / 2;
        if self.allocated + self.large_allocated >= self.capacity / 2 {
            self.scavenges_since_growth += 1;
            let factor = if survived > self.capacity / 4 {
                4
            } else if survived > self.capacity / 32
                || (self.capacity < BUSY_CAPACITY && self.scavenges_since_growth > 8)
            {
                2
            } else {
                1
            };
            if factor > 1 {
                self.capacity = (self.capacity * factor).min(self.max_capacity);
                self.scavenges_since_growth = 0;
            }
        }
        self.allocated = 0;
        self.large_allocated = 0;
    }
}
