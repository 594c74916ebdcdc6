//! A first-in, first-out queue that fits one slot.

use crate::{JsResult, Value, ValueArray, Vm};

/// The last node of a circular list. A node is `N` values and then the next node.
#[derive(Clone, Copy)]
pub(super) struct Queue<const N: usize>(pub Option<ValueArray>);

impl<const N: usize> Queue<N> {
    const NEXT: u32 = N as u32;

    pub fn push(&mut self, vm: &mut Vm, values: [Value; N]) -> JsResult<()> {
        let node = ValueArray::new(vm, Self::NEXT + 1)?;
        (0..).zip(values).for_each(|(index, value)| node.set(vm, index, value));
        node.set(vm, Self::NEXT, Value::cell(self.first_node(vm).unwrap_or(node)));
        if let Some(last) = self.0.replace(node) {
            last.set(vm, Self::NEXT, Value::cell(node));
        }
        Ok(())
    }

    fn first_node(self, vm: &Vm) -> Option<ValueArray> {
        self.0?.get(vm, Self::NEXT).as_cell()
    }

    pub fn first(self, vm: &Vm) -> Option<[Value; N]> {
        self.first_node(vm)?.as_slice(vm).first_chunk().copied()
    }

    pub fn remove_first(&mut self, vm: &mut Vm) {
        match self.0.zip(self.first_node(vm)) {
            Some((last, first)) if last != first => last.set(vm, Self::NEXT, first.get(vm, Self::NEXT)),
            _ => self.0 = None,
        }
    }
}
