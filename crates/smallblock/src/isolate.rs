//! Configuring and starting an isolate.

use std::sync::OnceLock;

use smallblock_heap::{IMAGE_ALIGNMENT, Image};
use smallblock_vm::{Settings, Vm};

use crate::context::private::{Enter, Token};
use crate::{Context, Result};

#[repr(C, align(4096))]
struct PageAligned<T: ?Sized>(T);

const _: () = assert!(align_of::<PageAligned<u8>>() == IMAGE_ALIGNMENT);

fn image() -> Result<&'static Image> {
    static BYTES: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/heap.image")));
    static IMAGE: OnceLock<Image> = OnceLock::new();
    if let Some(image) = IMAGE.get() {
        return Ok(image);
    }
    let image = Image::from_static(&BYTES.0)?;
    Ok(IMAGE.get_or_init(|| image))
}

/// A way of running JavaScript. Each is faster than the last, and takes longer to start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Tier {
    /// Bytecode, with no executable memory.
    Interpreter,
    /// Machine code made in one pass.
    Baseline,
    /// Machine code that bets on the types seen so far.
    #[default]
    Optimized,
}

/// The settings of an isolate that is yet to start. See [`Isolate::builder`].
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    settings: Settings,
    max_tier: Tier,
}

impl Builder {
    /// The highest tier that a function may reach.
    pub fn max_tier(mut self, tier: Tier) -> Builder {
        self.max_tier = tier;
        self
    }

    /// Compiles each function to machine code on its first call, if [`Builder::max_tier`] allows.
    pub fn always_baseline(mut self, on: bool) -> Builder {
        self.settings.always_baseline = on;
        self
    }

    /// The most bytes that scripts may use. One that needs more ends with [`crate::Termination::OutOfMemory`].
    pub fn memory_limit(mut self, bytes: usize) -> Builder {
        self.settings.heap.memory_limit = bytes;
        self
    }

    /// Whether `Atomics.wait` may block the thread, as it may by default. If not, it throws a `TypeError`.
    pub fn can_block(mut self, on: bool) -> Builder {
        self.settings.never_blocks = !on;
        self
    }

    /// Lets scripts call testing primitives, such as `%HaveSameMap(a, b)`.
    pub fn allow_natives_syntax(mut self, on: bool) -> Builder {
        self.settings.allow_natives_syntax = on;
        self
    }

    /// Prints the bytecode of each function whose name matches, when it is compiled. The filter is `*`, a name, or a
    /// prefix and `*`.
    pub fn print_bytecode(mut self, filter: impl Into<String>) -> Builder {
        self.settings.print_bytecode = Some(filter.into());
        self
    }

    /// Prints the syntax tree of each script.
    pub fn print_ast(mut self, on: bool) -> Builder {
        self.settings.print_ast = on;
        self
    }

    /// Prints each change to an inline cache.
    pub fn trace_ic(mut self, on: bool) -> Builder {
        self.settings.trace_ic = on;
        self
    }

    /// Prints a line for each function that is optimized.
    pub fn trace_opt(mut self, on: bool) -> Builder {
        self.settings.trace_opt = on;
        self
    }

    /// Prints where and why optimized code is dropped.
    pub fn trace_deopt(mut self, on: bool) -> Builder {
        self.settings.trace_deopt = on;
        self
    }

    /// Prints the optimizer's graph of each function.
    pub fn print_ir(mut self, on: bool) -> Builder {
        self.settings.print_ir = on;
        self
    }

    /// Optimizes functions almost at once, to find bugs in the engine.
    pub fn stress_jit(mut self, on: bool) -> Builder {
        self.settings.stress_jit = on;
        self
    }

    /// Prints a line for each garbage collection.
    pub fn trace_gc(mut self, on: bool) -> Builder {
        self.settings.heap.trace = on;
        self
    }

    /// Collects every few allocations and poisons freed memory, to find bugs in the engine.
    pub fn stress_gc(mut self, on: bool) -> Builder {
        self.settings.heap.stress = on;
        self
    }

    /// Starts the isolate. Fails if the system refuses it address space.
    pub fn build(self) -> Result<Isolate> {
        let baseline = (self.max_tier >= Tier::Baseline).then_some(smallblock_baseline::BASELINE);
        let optimizer = (self.max_tier >= Tier::Optimized).then_some(smallblock_optimizer::OPTIMIZER);
        let settings = Settings { baseline, optimizer, ..self.settings };
        Ok(Isolate { vm: Vm::new(settings, smallblock_builtins::library(), Some(image()?))? })
    }
}

/// A JavaScript heap with its own global object. It can move between threads. Its methods are those of [`Context`].
pub struct Isolate {
    vm: Box<Vm>,
}

impl Isolate {
    /// An isolate with the default settings.
    pub fn new() -> Result<Isolate> {
        Isolate::builder().build()
    }

    /// The default settings, to be changed.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Enter for Isolate {
    fn enter(&mut self, _: Token) -> &mut Vm {
        // The isolate may have moved to another thread since its last use.
        self.vm.attach_to_thread();
        &mut self.vm
    }
}

impl Context for Isolate {}
