//! The heap's state, its construction, and the types in its interface.

use std::io;
use std::mem::offset_of;
use std::time::Duration;

use crate::barrier::RememberedSet;
use crate::cage::{Bitmap, Cage};
use crate::cell::{FIRST_OFFSET, Layout, Ref};
use crate::external::Externals;
use crate::image::Image;
use crate::old::Old;
use crate::os::{HUGE_PAGE, Reservation};
use crate::region::{PAGE, Region};
use crate::young::Young;

/// Leaves room for `top + size` not to overflow.
const MAX_CAGE_SIZE: usize = (4 << 30) - HUGE_PAGE;
const MAX_SEMI_SPACE: usize = 64 << 20;
/// Keeps the nursery away from the small integers that a conservative scan meets.
const MIN_YOUNG_START: usize = 256 << 20;
/// How much of the young generation lies below its first huge page.
const SMALL_PAGE_PREFIX: usize = 512 << 10;
/// The least that the old generation may grow by between major collections.
pub(crate) const MIN_OLD_GROWTH: usize = 8 << 20;

/// Where a cell is allocated. Big cells get pages of their own in any space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    /// A preference: the cell is born old if it is huge, or if pinned pages have filled the young generation.
    Young,
    Old,
    /// Old, and never moved.
    Fixed,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Minor,
    Major,
}

#[derive(Clone, Debug)]
pub struct Config {
    /// The most that pages in use and external data may add up to, in bytes.
    pub memory_limit: usize,
    /// The size that the nursery may grow to, in bytes.
    pub max_semi_space: usize,
    /// Collect every few allocations, and poison freed memory.
    pub stress: bool,
    /// Print a line to standard error for each collection.
    pub trace: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config { memory_limit: 3584 << 20, max_semi_space: 16 << 20, stress: false, trace: false }
    }
}

/// Receives the precise roots, and updates those whose cells move.
pub trait RootVisitor {
    fn values(&mut self, values: &mut [u64]);
    /// Strong 32-bit reference words.
    fn refs(&mut self, refs: &mut [u32]);
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Default, Debug)]
pub struct Statistics {
    pub minor_collections: u64,
    pub major_collections: u64,
    pub total_pause: Duration,
    pub longest_pause: Duration,
    /// Young pages in use.
    pub young_bytes: usize,
    /// Old, fixed and large pages in use.
    pub old_bytes: usize,
    pub external_bytes: usize,
    pub image_bytes: usize,
    /// What counts toward the limit: young, old and external bytes.
    pub used_bytes: usize,
    /// The cells that the last major collection found alive.
    pub live_bytes: usize,
    pub nursery_capacity: usize,
    pub memory_limit: usize,
}

#[repr(C)]
pub struct Heap {
    pub(crate) cage: Cage,
    pub(crate) top: u32,
    pub(crate) limit: u32,
    pub(crate) young_start: u32,
    pub(crate) barrier_floor: u32,
    pub(crate) image_end: u32,

    pub(crate) layouts: &'static [Layout; 256],
    /// For an image cell, set once it is in `changed_image_cells`.
    pub(crate) marks: Bitmap,
    pub(crate) remembered: RememberedSet,
    /// Image cells that have been given a reference, and so are roots.
    pub(crate) changed_image_cells: Vec<u32>,
    pub(crate) young: Young,
    pub(crate) old: Old,
    pub(crate) externals: Externals,
    /// Bytes that may still enter the old generation before a major collection is due.
    pub(crate) old_budget: isize,
    /// Under stress, the allocations left before the next collection.
    pub(crate) stress_countdown: u32,
    pub(crate) stack_base: Option<usize>,
    /// The collectors' work list, kept for its capacity.
    pub(crate) work: Vec<u32>,
    pub(crate) config: Config,
    pub(crate) history: Statistics,
    _memory: Reservation,
}

// SAFETY: the raw pointers all lead into `_memory`, which the heap owns, and external data is `Send`.
unsafe impl Send for Heap {}

impl Heap {
    /// Where machine code finds the cage's address.
    pub const BASE_OFFSET: usize = offset_of!(Heap, cage);
    /// Where machine code finds the `u32` offset of the next nursery cell.
    pub const TOP_OFFSET: usize = offset_of!(Heap, top);
    /// Where machine code finds the `u32` that `top + size` may not exceed.
    pub const LIMIT_OFFSET: usize = offset_of!(Heap, limit);
    /// Where machine code finds the `u32` from which offsets are young.
    pub const YOUNG_START_OFFSET: usize = offset_of!(Heap, young_start);
    /// Where machine code finds the `u32` from which targets need the write barrier's slow path.
    pub const BARRIER_FLOOR_OFFSET: usize = offset_of!(Heap, barrier_floor);
    /// Where machine code finds the `u32` below which offsets are in the image.
    pub const IMAGE_END_OFFSET: usize = offset_of!(Heap, image_end);

    /// Reserves a cage, and maps `image` into it. The image must have been written with the same `layouts`.
    pub fn new(mut config: Config, layouts: &'static [Layout; 256], image: Option<&Image>) -> io::Result<Heap> {
        let image_end = image.map_or(FIRST_OFFSET, Image::end);
        // The image is mapped in whole pages of the system, which may be bigger than ours.
        let old_start = (image_end as usize).next_multiple_of(2 * PAGE as usize);
        let semi_space = config.max_semi_space.min(config.memory_limit / 8).clamp(2 * PAGE as usize, MAX_SEMI_SPACE);
        // Nursery, intermediate and survivor pages, two ages of large cells, and slack for pinned pages.
        let young_size = (5 * semi_space + 4 * HUGE_PAGE).next_multiple_of(HUGE_PAGE) + SMALL_PAGE_PREFIX;
        // Promotion cannot fail, so there is room beyond the limit for every young cell in half-empty pages.
        let overhead = old_start + 3 * young_size;
        config.memory_limit = config.memory_limit.min(MAX_CAGE_SIZE.saturating_sub(overhead));
        // Twice the limit lets large cells find a run of pages in spite of fragmentation.
        let cage_size = (2 * config.memory_limit + overhead)
            .clamp(MIN_YOUNG_START + young_size, MAX_CAGE_SIZE)
            .next_multiple_of(HUGE_PAGE);
        let young_start = (cage_size - young_size) as u32;

        let bitmap_size = Bitmap::size_for(cage_size);
        let mut memory = Reservation::new(cage_size + 2 * bitmap_size)?;
        if let Some(image) = image {
            image.map_into(&mut memory)?;
        }
        let cage = Cage(memory.start());
        let bitmap = |index: usize| Bitmap(cage.0.wrapping_add(cage_size + index * bitmap_size).cast());
        Ok(Heap {
            cage,
            top: young_start,
            limit: young_start,
            young_start,
            barrier_floor: young_start,
            image_end,
            layouts,
            marks: bitmap(0),
            remembered: RememberedSet::new(bitmap(1)),
            changed_image_cells: Vec::new(),
            young: Young::new(Region::new(cage, young_start, cage_size as u32), semi_space),
            old: Old::new(cage, bitmap(0), Region::new(cage, old_start as u32, young_start)),
            externals: Externals::default(),
            old_budget: MIN_OLD_GROWTH as isize,
            stress_countdown: 1,
            stack_base: None,
            work: Vec::new(),
            config,
            history: Statistics::default(),
            _memory: memory,
        })
    }

    /// The address of offset 0.
    #[inline(always)]
    pub fn base(&self) -> *mut u8 {
        self.cage.0
    }

    /// Sets the highest native stack address that collections scan. The default is the end of the thread's stack.
    #[inline]
    pub fn set_stack_base(&mut self, address: usize) {
        self.stack_base = Some(address);
    }

    #[inline(always)]
    pub fn is_young(&self, cell: Ref) -> bool {
        cell.offset() >= self.young_start
    }

    #[inline(always)]
    pub fn in_image(&self, cell: Ref) -> bool {
        cell.offset() < self.image_end
    }

    pub(crate) fn used_bytes(&self) -> usize {
        self.young.region.used_bytes() + self.old.region.used_bytes() + self.externals.bytes
    }

    /// Whether `bytes` more would stay within the memory limit. If not, a major collection may make room.
    pub fn can_charge(&self, bytes: usize) -> bool {
        self.used_bytes().saturating_add(bytes) <= self.config.memory_limit
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            young_bytes: self.young.region.used_bytes(),
            old_bytes: self.old.region.used_bytes(),
            external_bytes: self.externals.bytes,
            image_bytes: (self.image_end - FIRST_OFFSET) as usize,
            used_bytes: self.used_bytes(),
            nursery_capacity: self.young.capacity,
            memory_limit: self.config.memory_limit,
            ..self.history
        }
    }
}
