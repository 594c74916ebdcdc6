//! The graph: SSA values in basic blocks, close enough to the machine that the passes see every load and check.

use rustc_hash::FxHashMap;
use smallblock_bytecode::{Opcode, TypeTest};
use smallblock_masm::{Cond, FloatCond, Width};
use smallblock_vm::Value;
use smallblock_vm::deopt::{ExitFrame, Reason};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Id(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct StateId(pub u32);

pub type Inputs = SmallVec<[Id; 4]>;

/// How a value is held. Among numbers, each can hold all of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Rep {
    None,
    /// An integer or a cage offset, with the upper half of its register clear.
    Int32,
    /// As a number, small enough that a double holds it exactly.
    Int64,
    Float,
    Tagged,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// Only checked, for a dividend from zero and a positive divisor.
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    Shr,
    Clz,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Test {
    Int(Width, Cond),
    Float(FloatCond),
    /// Whether two integers share a bit.
    Bits,
    Truthy,
    Type(TypeTest),
    IsInt,
    /// Whether a shape is among these. Unused places repeat the first.
    OneOf([u32; 5]),
}

/// What is read or written. An index counts in units of this size.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Datum {
    Value,
    Unsigned(Width),
    Signed(Width),
    Float32,
    Float64,
}

/// Stores can affect only loads of the same class.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Class(pub u8);

impl Class {
    pub const COUNT: usize = 64;
    const FIRST_VARIABLE: u8 = 40;
    /// Written only while its cell is being made.
    pub const FIXED: Class = Class(0);
    pub const SHAPE: Class = Class(1);
    pub const OVERFLOW: Class = Class(2);
    pub const ELEMENTS: Class = Class(3);
    pub const LENGTH: Class = Class(4);
    pub const ELEMENT: Class = Class(5);
    pub const BYTES: Class = Class(6);
    /// Changed only by the runtime.
    pub const OTHER: Class = Class(7);

    pub fn property(offset: u32) -> Class {
        Class(8 + (offset / 8 % 32) as u8)
    }

    pub fn variable(index: u32) -> Class {
        Class(Self::FIRST_VARIABLE + (index % 24) as u8)
    }
}

/// The classes that a call may write, a bit for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Writes(u64);

impl Writes {
    pub const NOTHING: Writes = Writes(0);
    /// It may run a script.
    pub const ANYTHING: Writes = Writes(u64::MAX);
    /// It appends to an array.
    pub const ELEMENTS: Writes = Writes(1 << Class::ELEMENTS.0 | 1 << Class::LENGTH.0 | 1 << Class::ELEMENT.0);
    /// It adds a property or an element to an ordinary object.
    pub const OBJECTS: Writes =
        Writes(((1 << Class::FIRST_VARIABLE) - 1) & !(1 << Class::BYTES.0 | 1 << Class::OTHER.0));
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub datum: Datum,
    pub offset: u32,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Target {
    Unknown,
    /// A function with this `FunctionInfo`.
    Known(u32),
    Constructor,
    /// Whatever is in the window, by way of the runtime.
    Runtime,
}

/// Operations that take a state exit to it when they fail.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    // These three belong to no block, and are made again wherever they are needed.
    Const(u64),
    /// An entry of the code's table of cells that may move, and its tag.
    Heap(u32, u32),
    /// A word of the frame that never changes, by its byte offset.
    Header(i32),

    /// One input for each predecessor.
    Phi,
    /// Its first input, but available only after the second: a guard or an anchor.
    Pin,
    /// Stands for the branches that lead to its block.
    Anchor,

    Int(IntOp),
    /// 32-bit arithmetic that fails on any other result.
    Checked(IntOp),
    Float(FloatOp),
    BoxInt32,
    BoxInt64,
    BoxDouble,
    /// Boxes a double as an integer if it is one.
    BoxNumber,
    /// Gives a cage offset this tag.
    BoxCell(u32),
    /// Fails unless the value is a number that fits.
    UnboxInt32,
    /// Fails unless the value is a number.
    UnboxFloat,
    /// ToInt32. Fails unless the value is a number, a boolean, `null` or `undefined`.
    UnboxTruncated,
    Low32,
    ZeroExtend,
    SignExtend,
    Int64ToFloat,
    /// ToInt32.
    Truncate,
    /// Fails unless the double is a 32-bit integer.
    FloatToInt32,
    /// Fails unless the integer fits.
    Narrow,

    /// The boolean value of whether the test's answer is this.
    Bool(Test, bool),
    /// Fails unless the test's answer is this.
    Guard(Test, bool),
    /// `[a, b, yes, no]`
    Select(Test),
    /// `===` as 0 or 1.
    StrictEqual,
    /// `[string, index]`, for an index in bounds.
    CodeUnit,
    /// The string of a Latin-1 unit.
    Character,
    /// `[value, prototype]`, as 0 or 1. Fails at a proxy.
    InheritsFrom,

    /// `[base, index?, owner?]`. The base is a distance from the cage's start, and the owner is kept alive.
    Load(Access),
    /// `[base, value, index?, owner?]`, and whether it needs the write barrier.
    Store(Access, bool),
    /// `[receiver, key]`: a data property by way of the megamorphic cache, or the hole.
    LoadMegamorphic,
    /// `[elements, value]`: widens their kind to hold the value.
    Widen,
    /// A zeroed cell of this kind and size, in the nursery.
    Allocate(u8, u32),
    /// The word at a byte offset from the physical frame.
    FrameLoad(i32),
    FrameStore(i32, Width),
    /// The shared slow path of the instruction that ends at `pc`, on the frame at a byte offset. Gives its status.
    /// Its state, if any, is where an exception goes.
    Path {
        opcode: Opcode,
        pc: u32,
        frame: i32,
        writes: Writes,
    },
    /// `[callee]`: calls the linked window at a byte offset. Its state is as for `Path`.
    Call {
        window: i32,
        target: Target,
        writes: Writes,
    },
    /// Fails if the script is to be stopped.
    Poll,
}

impl Op {
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Heap(..) | Op::Header(_))
    }

    /// It needs no instruction: its value is in its first input's register.
    pub fn is_alias(self) -> bool {
        matches!(self, Op::Pin | Op::BoxCell(0) | Op::ZeroExtend)
    }

    /// It may be shared with an equal operation, and moved, as far as the class that it reads allows.
    pub fn is_movable(self) -> bool {
        !self.has_effect()
            && !matches!(self, Op::Phi | Op::Anchor | Op::Allocate(..) | Op::FrameLoad(_) | Op::LoadMegamorphic)
    }

    pub fn has_effect(self) -> bool {
        matches!(self, Op::Store(..) | Op::Widen | Op::FrameStore(..) | Op::Path { .. } | Op::Call { .. } | Op::Poll)
    }

    /// It must stay even if its value is not used. An unboxing is also the proof that an operator calls no `valueOf`.
    pub fn is_required(self) -> bool {
        self.has_effect()
            || matches!(self, Op::Guard(..) | Op::UnboxInt32 | Op::UnboxFloat | Op::UnboxTruncated | Op::InheritsFrom)
    }

    pub fn reads(self) -> Option<Class> {
        match self {
            Op::Load(access) => Some(access.class),
            Op::InheritsFrom => Some(Class::OTHER),
            _ => None,
        }
    }

    /// A bit for each class.
    pub fn writes(self) -> u64 {
        let classes = match self {
            Op::Store(access, _) => 1 << access.class.0,
            Op::Path { writes, .. } | Op::Call { writes, .. } => writes.0,
            _ => 0,
        };
        classes & !(1 << Class::FIXED.0)
    }
}

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub rep: Rep,
    pub inputs: Inputs,
    pub state: Option<StateId>,
}

/// What the interpreter needs to take over at one instruction.
#[derive(Clone)]
pub struct State {
    /// The state of the frame that this one was inlined into.
    pub caller: Option<StateId>,
    pub frame: ExitFrame,
    /// By word of the value stack, counted from the physical frame.
    pub values: Vec<(u32, Id)>,
    /// The cells among the values that were never allocated, each with the stores that it would have had.
    pub removed: Vec<(Id, Vec<(Access, Id)>)>,
    pub reason: Reason,
}

#[derive(Clone, Default)]
pub enum End {
    #[default]
    Open,
    Jump(BlockId),
    /// To the first block if the answer is yes. Both have no other predecessor.
    Branch(Test, Inputs, [BlockId; 2]),
    /// By an index, with the last block for all beyond. None has another predecessor.
    Switch(Id, Vec<BlockId>),
    Return(Id),
    Exit(StateId),
    /// After an operation that always throws.
    Unreachable,
}

impl End {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            End::Jump(block) => std::slice::from_ref(block),
            End::Branch(_, _, blocks) => blocks,
            End::Switch(_, blocks) => blocks,
            _ => &[],
        }
    }

    pub fn inputs_mut(&mut self) -> &mut [Id] {
        match self {
            End::Branch(_, inputs, _) => inputs,
            End::Switch(id, _) | End::Return(id) => std::slice::from_mut(id),
            _ => &mut [],
        }
    }

    pub fn inputs(&self) -> &[Id] {
        match self {
            End::Branch(_, inputs, _) => inputs,
            End::Switch(id, _) | End::Return(id) => std::slice::from_ref(id),
            _ => &[],
        }
    }
}

#[derive(Default)]
pub struct Block {
    pub phis: Vec<Id>,
    pub nodes: Vec<Id>,
    pub end: End,
    /// For a loop header, the first is the way in and the rest are back edges.
    pub predecessors: Vec<BlockId>,
    /// For a loop header, the state on the way in, unless checks that were moved there have failed before.
    pub entry_state: Option<StateId>,
    /// It rarely runs, so its code goes after the rest.
    pub is_cold: bool,
}

/// What the prologue needs to know.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub parameter_count: u32,
    /// How much of the value stack the function and all that it inlines use.
    pub frame_bytes: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    /// Every block comes after its predecessors, back edges aside.
    pub order: Vec<BlockId>,
    pub states: Vec<State>,
    pub entry: Entry,
    constants: FxHashMap<(Op, Rep), Id>,
}

macro_rules! index {
    ($($id:ty => $field:ident: $item:ty;)*) => {$(
        impl std::ops::Index<$id> for Graph {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for Graph {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

index! {
    Id => nodes: Node;
    BlockId => blocks: Block;
    StateId => states: State;
}

impl Graph {
    /// A node that is in no block yet.
    pub fn node(&mut self, op: Op, rep: Rep, inputs: &[Id], state: Option<StateId>) -> Id {
        self.nodes.push(Node { op, rep, inputs: inputs.into(), state });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    pub fn constant(&mut self, op: Op, rep: Rep) -> Id {
        if let Some(&id) = self.constants.get(&(op, rep)) {
            return id;
        }
        let id = self.node(op, rep, &[], None);
        self.constants.insert((op, rep), id);
        id
    }

    pub fn int(&mut self, value: impl Into<i64>) -> Id {
        self.constant(Op::Const(u64::from(value.into() as u32)), Rep::Int32)
    }

    pub fn float(&mut self, value: f64) -> Id {
        self.constant(Op::Const(value.to_bits()), Rep::Float)
    }

    /// `value` must be no reference, or one that never moves.
    pub fn value(&mut self, value: Value) -> Id {
        self.constant(Op::Const(value.bits()), Rep::Tagged)
    }

    /// The value behind any pins.
    pub fn unpinned(&self, mut id: Id) -> Id {
        while self[id].op == Op::Pin {
            id = self[id].inputs[0];
        }
        id
    }

    /// The node that defines the register in which this value is.
    pub fn origin(&self, mut id: Id) -> Id {
        while self[id].op.is_alias() {
            id = self[id].inputs[0];
        }
        id
    }

    pub fn bits(&self, id: Id) -> Option<u64> {
        match self[self.unpinned(id)].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// What an exit reads for a value, and the tag to give it if it is a cage offset. Exits do their own boxing.
    pub fn exit_source(&self, mut id: Id) -> (Id, Option<u32>) {
        loop {
            match self[id].op {
                Op::Pin
                | Op::BoxInt32
                | Op::BoxInt64
                | Op::BoxDouble
                | Op::BoxNumber
                | Op::Int64ToFloat
                | Op::SignExtend => {
                    id = self[id].inputs[0];
                }
                Op::BoxCell(tag) => return (self.unpinned(self[id].inputs[0]), Some(tag)),
                _ => return (id, None),
            }
        }
    }

    /// A state and those of its callers.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[state]), |state| Some(&self[state.caller?]))
    }

    /// Every value that an exit to this state needs.
    pub fn state_values(&self, state: StateId) -> impl Iterator<Item = Id> {
        let fields = self[state].removed.iter().flat_map(|(_, fields)| fields).map(|field| field.1);
        self.frames(state).flat_map(|state| &state.values).map(|value| value.1).chain(fields)
    }

    /// Rewrites every use of a value.
    pub fn substitute(&mut self, replacement: impl Fn(Id) -> Id) {
        let nodes = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        let ends = self.blocks.iter_mut().flat_map(|block| block.end.inputs_mut());
        nodes.chain(ends).for_each(|id| *id = replacement(*id));
        for State { values, removed, .. } in &mut self.states {
            let fields = removed.iter_mut().flat_map(|(_, fields)| fields).map(|field| &mut field.1);
            values.iter_mut().map(|value| &mut value.1).chain(fields).for_each(|id| *id = replacement(*id));
        }
    }
}

/// Which values have been found equal to others.
#[derive(Default)]
pub struct Replacements(Vec<Option<Id>>);

impl Replacements {
    pub fn set(&mut self, old: Id, new: Id) {
        if self.0.len() <= old.0 as usize {
            self.0.resize(old.0 as usize + 1, None);
        }
        self.0[old.0 as usize] = Some(new).filter(|&new| new != old);
    }

    pub fn get(&self, mut id: Id) -> Id {
        while let Some(&Some(next)) = self.0.get(id.0 as usize) {
            id = next;
        }
        id
    }

    pub fn apply(&self, graph: &mut Graph) {
        if !self.0.is_empty() {
            graph.substitute(|id| self.get(id));
        }
    }
}
