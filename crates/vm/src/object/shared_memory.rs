//! The bytes of a `SharedArrayBuffer`, which isolates on several threads may hold, and who is waiting on them.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

pub struct SharedMemory {
    /// Never borrowed: all access is through `address`.
    _words: Vec<u64>,
    pub(super) address: usize,
    /// It only grows, so a bounds check stays true whatever other threads do.
    pub(super) length: AtomicU64,
    pub(super) maximum: Option<u64>,
    /// Oldest first.
    queue: Mutex<Vec<Arc<Signal>>>,
}

struct Signal {
    byte: u64,
    thread: Thread,
    notified: AtomicBool,
}

impl SharedMemory {
    pub(super) fn new(length: u64, maximum: Option<u64>) -> Arc<SharedMemory> {
        let mut words = vec![0u64; maximum.unwrap_or(length).div_ceil(8) as usize];
        let address = words.as_mut_ptr().expose_provenance();
        Arc::new(SharedMemory { _words: words, address, length: length.into(), maximum, queue: Mutex::default() })
    }

    /// Returns false if the length is already greater, or cannot be that great.
    pub fn grow(&self, length: u64) -> bool {
        self.maximum.is_some_and(|maximum| length <= maximum) && self.length.fetch_max(length, SeqCst) <= length
    }

    fn queue(&self) -> MutexGuard<'_, Vec<Arc<Signal>>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Joins the queue for a byte if `should_wait` says so. No notification can come between the two.
    pub fn enqueue(self: &Arc<Self>, byte: u64, should_wait: impl FnOnce() -> bool) -> Option<Waiter> {
        let mut queue = self.queue();
        should_wait().then(|| {
            let signal = Arc::new(Signal { byte, thread: thread::current(), notified: false.into() });
            queue.push(signal.clone());
            Waiter { memory: self.clone(), signal }
        })
    }

    /// Wakes up to `limit` of the waiters on a byte, and counts them.
    pub fn notify(&self, byte: u64, limit: u32) -> u32 {
        let mut count = 0;
        for signal in self.queue().extract_if(.., |signal| signal.byte == byte).take(limit as usize) {
            signal.notified.store(true, SeqCst);
            signal.thread.unpark();
            count += 1;
        }
        count
    }
}

/// A place in a queue. Dropping it gives the place up.
pub struct Waiter {
    memory: Arc<SharedMemory>,
    signal: Arc<Signal>,
}

impl Waiter {
    pub(crate) fn is_notified(&self) -> bool {
        self.signal.notified.load(SeqCst)
    }

    /// Stops waiting, and gives the result that a script sees.
    pub fn finish(&self) -> &'static str {
        if !self.is_notified() {
            self.memory.queue().retain(|signal| !Arc::ptr_eq(signal, &self.signal));
        }
        if self.is_notified() { "ok" } else { "timed-out" }
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.finish();
    }
}
