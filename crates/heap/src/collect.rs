//! Runs a collection, and sets the budgets for the next.
//!
//! A major collection marks both generations in place, reclaims the old one, and then scavenges. By then nothing
//! dead can reach a young cell, so the scavenge keeps exactly the young cells that were marked.

use std::time::Instant;

use crate::conservative::with_registers_on_stack;
use crate::heap::{Collection, Heap, MIN_OLD_GROWTH, RootVisitor};
use crate::mark::Marker;

impl Heap {
    /// Collects garbage. `roots` reports the precise roots, and may be called more than once; the native stack and
    /// the registers are scanned conservatively. A minor collection becomes a major one if that is due.
    pub fn collect(&mut self, collection: Collection, roots: &mut dyn FnMut(&mut dyn RootVisitor)) {
        with_registers_on_stack(&mut |stack_top| self.collect_from(stack_top, collection, roots));
    }

    #[inline(never)]
    fn collect_from(&mut self, stack_top: usize, collection: Collection, roots: &mut dyn FnMut(&mut dyn RootVisitor)) {
        let (started, used_before) = (Instant::now(), self.used_bytes());
        let major = collection == Collection::Major || self.old_budget < 0 || !self.can_charge(self.young.capacity);

        self.cage.write_gap(self.top, self.young.page_end);
        (self.top, self.limit, self.young.page_end) = (self.young_start, self.young_start, self.young_start);
        if major {
            self.old.stop_allocating();
        }
        let on_stack = self.cells_on_stack(stack_top, major);
        if major {
            self.mark_and_reclaim(&on_stack, roots);
        }
        let survival = self.scavenge(&on_stack[on_stack.partition_point(|&cell| cell < self.young_start)..], roots);
        self.young.adapt(survival.kept + survival.promoted);
        if major {
            self.set_old_budget();
        }

        let pause = started.elapsed();
        *if major { &mut self.history.major_collections } else { &mut self.history.minor_collections } += 1;
        self.history.total_pause += pause;
        self.history.longest_pause = self.history.longest_pause.max(pause);
        if self.config.trace {
            eprintln!(
                "[gc] {}: {} KB -> {} KB in {:.3} ms; {} KB kept young, {} KB promoted, {} pinned, nursery {} KB",
                if major { "major" } else { "minor" },
                used_before >> 10,
                self.used_bytes() >> 10,
                pause.as_secs_f64() * 1e3,
                survival.kept >> 10,
                survival.promoted >> 10,
                on_stack.len(),
                self.young.capacity >> 10,
            );
        }
    }

    fn mark_and_reclaim(&mut self, on_stack: &[u32], roots: &mut dyn FnMut(&mut dyn RootVisitor)) {
        let (marks, image_end) = (self.marks, self.image_end);
        for region in [&self.old.region, &self.young.region] {
            marks.clear(region.start, region.frontier());
        }
        let mut marker = Marker::new(self.cage, self.layouts, marks, image_end, &mut self.work);
        on_stack.iter().for_each(|&cell| marker.mark(cell));
        self.changed_image_cells.iter().for_each(|&cell| marker.scan_immortal(cell));
        roots(&mut marker);
        marker.finish();
        marker.clear_dead_references();
        self.history.live_bytes = marker.marked_bytes;

        let is_live = |cell| cell < image_end || marks.get(cell);
        self.remembered.retain_cells(is_live);
        self.externals.retain_owners(is_live);
        self.old.reclaim(self.config.stress);
    }

    /// Lets the heap double, so that the cost of marking stays in proportion to allocation.
    fn set_old_budget(&mut self) {
        let growth = (self.history.live_bytes + self.externals.bytes).max(2 * self.young.capacity).max(MIN_OLD_GROWTH);
        self.old_budget = growth as isize;
        self.old.region.trim(2 * growth);
        self.young.region.trim(3 * self.young.capacity.max(self.young.max_large_size()));
    }
}
