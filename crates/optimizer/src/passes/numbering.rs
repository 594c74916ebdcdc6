//! Value numbering, which also removes repeated loads and checks.
//!
//! Each class of memory has a version that changes wherever it may be written. A load's version is part of its
//! identity, and a store defines the load of its own new version.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use crate::fold::{Emit, Question};
use crate::ir::*;

type Versions = [u32; Class::COUNT];

struct Numbering<'a> {
    graph: &'a mut Graph,
    flow: &'a Flow,
    block: BlockId,
    /// The node being added again, whose id is free to be reused.
    current: Option<Id>,
    versions: Versions,
    next_version: u32,
    known: FxHashMap<(Op, Rep, Inputs, u32), (Id, BlockId)>,
}

impl Numbering<'_> {
    fn renew(&mut self, classes: u64) {
        self.next_version += 1;
        let changed = self.versions.iter_mut().enumerate().filter(|(class, _)| classes >> class & 1 != 0);
        changed.for_each(|(_, version)| *version = self.next_version);
    }

    fn key(&self, op: Op, rep: Rep, inputs: &[Id]) -> (Op, Rep, Inputs, u32) {
        let identity = |&id: &Id| match op {
            Op::Pin => id,
            Op::Load(_) => self.graph.origin(id),
            _ => self.graph.unpinned(id),
        };
        (op, rep, inputs.iter().map(identity).collect(), op.reads().map_or(0, |class| self.versions[class.0 as usize]))
    }

    fn find(&self, key: &(Op, Rep, Inputs, u32)) -> Option<Id> {
        self.known.get(key).filter(|found| self.flow.dominates(found.1, self.block)).map(|found| found.0)
    }
}

impl Emit for Numbering<'_> {
    fn graph(&mut self) -> &mut Graph {
        self.graph
    }

    fn append(&mut self, op: Op, rep: Rep, inputs: &[Id], state: Option<StateId>) -> Id {
        let key = op.is_movable().then(|| self.key(op, rep, inputs));
        if let Some(id) = key.as_ref().and_then(|key| self.find(key)) {
            return id;
        }
        let id = match self.current.take_if(|id| self.graph[*id].op == op && self.graph[*id].rep == rep) {
            Some(id) => id,
            None => self.graph.node(op, rep, inputs, state),
        };
        self.graph[id].inputs = inputs.into();
        self.graph[self.block].nodes.push(id);
        self.known.extend(key.map(|key| (key, (id, self.block))));
        if op.writes() != 0 {
            self.renew(op.writes());
        }
        if let Op::Store(access, _) = op
            && access.class != Class::BYTES
        {
            let place: Inputs = inputs[..1].iter().chain(&inputs[2..]).copied().collect();
            self.known.insert(self.key(Op::Load(access), self.graph[inputs[1]].rep, &place), (inputs[1], self.block));
        }
        id
    }
}

pub fn share_equal_values(graph: &mut Graph, flow: &Flow) {
    let mut loop_writes = vec![0; graph.blocks.len()];
    flow.loops.iter().for_each(|it| loop_writes[it.header.0 as usize] = it.writes(graph));
    let mut at_end: Vec<Option<Versions>> = vec![None; graph.blocks.len()];
    let (order, mut replacements) = (graph.order.clone(), Replacements::default());
    let (versions, known) = ([0; Class::COUNT], FxHashMap::default());
    let mut pass = Numbering { graph, flow, block: order[0], current: None, versions, next_version: 0, known };
    for block in order {
        pass.block = block;
        let mut incoming = pass.graph[block].predecessors.iter().filter_map(|from| at_end[from.0 as usize].as_ref());
        pass.versions = incoming.next().copied().unwrap_or(versions);
        let differences =
            |other: &Versions| (0..Class::COUNT).fold(0, |bits, i| bits | u64::from(other[i] != pass.versions[i]) << i);
        let changed = incoming.fold(loop_writes[block.0 as usize], |changed, other| changed | differences(other));
        pass.renew(changed);

        for id in std::mem::take(&mut pass.graph[block].nodes) {
            let Node { op, rep, mut inputs, state } = pass.graph[id].clone();
            inputs.iter_mut().for_each(|input| *input = replacements.get(*input));
            pass.current = Some(id);
            replacements.set(id, pass.emit(op, rep, &inputs, state));
        }
        let mut end = std::mem::take(&mut pass.graph[block].end);
        end.inputs_mut().iter_mut().for_each(|input| *input = replacements.get(*input));
        if let End::Branch(test, inputs, [yes, no]) = &end
            && let Question::Ask(test, same, inputs) = pass.graph.ask(*test, inputs)
        {
            end = End::Branch(test, inputs, if same { [*yes, *no] } else { [*no, *yes] });
        }
        pass.graph[block].end = end;
        at_end[block.0 as usize] = Some(pass.versions);
    }
    replacements.apply(graph);
}

/// A store to the newest cell needs no barrier until something may have collected.
pub fn remove_barriers(graph: &mut Graph) {
    for block in 0..graph.blocks.len() {
        let mut newest = None;
        for index in 0..graph.blocks[block].nodes.len() {
            let id = graph.blocks[block].nodes[index];
            match graph[id].op {
                Op::Allocate(..) => newest = Some(id),
                Op::Path { .. } | Op::Call { .. } | Op::CodeUnit | Op::StrictEqual => newest = None,
                Op::Store(access, true) if newest == Some(graph.origin(graph[id].inputs[0])) => {
                    graph[id].op = Op::Store(access, false);
                }
                _ => {}
            }
        }
    }
}
