//! Escape analysis, for cells that are written only in the block that allocates them.
//!
//! Such a cell's content is known everywhere, so its loads become the stored values, and an exit can make it late.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// The allocation that a value refers to, through any aliases and tags.
fn allocation(graph: &Graph, id: Id) -> Option<Id> {
    let mut id = graph.origin(id);
    if let Op::BoxCell(_) = graph[id].op {
        id = graph.origin(graph[id].inputs[0]);
    }
    matches!(graph[id].op, Op::Allocate(..)).then_some(id)
}

/// The allocations that nothing outside the function can reach, and whose content is known. Being read counts as
/// escaping unless `allow_loads`.
fn captured(graph: &Graph, allow_loads: bool) -> FxHashSet<Id> {
    let (mut homes, mut escaped) = (FxHashMap::default(), Vec::new());
    let mut contents: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    let mut loaded = Vec::new();
    for &block_id in &graph.order {
        let block = &graph[block_id];
        escaped.extend(block.end.inputs().iter().filter_map(|&id| allocation(graph, id)));
        for &id in block.phis.iter().chain(&block.nodes) {
            let Node { op, inputs, .. } = &graph[id];
            let base = inputs.first().and_then(|&base| allocation(graph, base));
            let used: &[Id] = match (op, base) {
                (Op::Allocate(..), _) => {
                    homes.insert(id, block_id);
                    &[]
                }
                (Op::Pin | Op::BoxCell(_), _) => &[],
                (Op::Load(_), Some(base)) if allow_loads && inputs.len() == 1 => {
                    loaded.push(base);
                    &[]
                }
                (Op::Store(..), Some(base)) if inputs.len() == 2 && homes.get(&base) == Some(&block_id) => {
                    contents.entry(base).or_default().extend(allocation(graph, inputs[1]));
                    &[]
                }
                _ => inputs,
            };
            escaped.extend(used.iter().filter_map(|&id| allocation(graph, id)));
        }
    }
    // What is inside a cell that is read may be written, or escape, by way of the load.
    escaped.extend(loaded.iter().filter_map(|base| contents.get(base)).flatten());
    while let Some(id) = escaped.pop() {
        if homes.remove(&id).is_some() {
            escaped.extend(contents.get(&id).into_iter().flatten());
        }
    }
    homes.into_keys().collect()
}

/// Each captured cell's fields so far, as a walk in the graph's order finds them.
#[derive(Default)]
struct Fields(FxHashMap<Id, Vec<(Access, Id)>>);

impl Fields {
    fn store(&mut self, cell: Id, access: Access, value: Id) {
        let fields = self.0.entry(cell).or_default();
        fields.retain(|field| field.0.offset != access.offset);
        fields.push((access, value));
    }

    fn of(&self, cell: Id) -> &[(Access, Id)] {
        self.0.get(&cell).map_or(&[], Vec::as_slice)
    }
}

/// Replaces the loads from captured cells, outer cells first. Returns whether there were any.
pub fn forward_loads(graph: &mut Graph) -> bool {
    const MAX_NESTING: usize = 3;
    (0..MAX_NESTING).take_while(|_| forward_once(graph)).count() != 0
}

fn forward_once(graph: &mut Graph) -> bool {
    let (captured, mut fields, mut replacements) = (captured(graph, true), Fields::default(), Replacements::default());
    let mut changed = false;
    for block in graph.order.clone().into_iter().filter(|_| !captured.is_empty()) {
        for id in std::mem::take(&mut graph[block].nodes) {
            let Node { op, rep, ref inputs, .. } = graph[id];
            let cell = inputs.first().and_then(|&base| allocation(graph, base)).filter(|cell| captured.contains(cell));
            let value = match (op, cell) {
                (Op::Store(access, _), Some(cell)) => {
                    fields.store(cell, access, inputs[1]);
                    None
                }
                (Op::Load(access), Some(cell)) => {
                    match (fields.of(cell).iter().find(|it| it.0.offset == access.offset), graph[cell].op) {
                        (Some(&(stored, value)), _) => {
                            (stored.datum == access.datum && graph[value].rep == rep).then_some(value)
                        }
                        (None, Op::Allocate(kind, _)) if access.offset == 0 => Some(graph.int(kind)),
                        (None, _) => Some(graph.constant(Op::Const(0), rep)),
                    }
                }
                // The offset of a tagged cell that has just been forwarded.
                (Op::Low32, _) => allocation(graph, replacements.get(inputs[0])),
                _ => None,
            };
            match value {
                Some(value) => replacements.set(id, value),
                None => graph[block].nodes.push(id),
            }
            changed |= value.is_some();
        }
    }
    replacements.apply(graph);
    changed
}

/// Removes the captured cells that are never read, and tells each exit how to make those that it needs.
pub fn remove_allocations(graph: &mut Graph) {
    graph.blocks.iter_mut().for_each(|block| block.entry_state = None);
    let (captured, mut fields) = (captured(graph, false), Fields::default());
    let is_captured = |graph: &Graph, id| allocation(graph, id).filter(|cell| captured.contains(cell));
    let describe = |graph: &mut Graph, fields: &Fields, state: StateId| {
        let mut pending: Vec<Id> = graph.state_values(state).filter_map(|id| is_captured(graph, id)).collect();
        let mut removed: Vec<(Id, Vec<(Access, Id)>)> = Vec::new();
        while let Some(cell) = pending.pop() {
            if removed.iter().all(|known| known.0 != cell) {
                pending.extend(fields.of(cell).iter().filter_map(|field| is_captured(graph, field.1)));
                removed.push((cell, fields.of(cell).to_vec()));
            }
        }
        if removed.is_empty() { state } else { graph.state(State { removed, ..graph[state].clone() }) }
    };
    for block in graph.order.clone().into_iter().filter(|_| !captured.is_empty()) {
        for id in std::mem::take(&mut graph[block].nodes) {
            let Node { op, ref inputs, state, .. } = graph[id];
            match (op, is_captured(graph, if let Op::Store(..) = op { inputs[0] } else { id })) {
                (Op::Store(access, _), Some(cell)) => fields.store(cell, access, inputs[1]),
                (_, Some(_)) => graph[id].state = None,
                (_, None) => {
                    graph[id].state = state.map(|state| describe(graph, &fields, state));
                    graph[block].nodes.push(id);
                }
            }
        }
        if let End::Exit(state) = graph[block].end {
            graph[block].end = End::Exit(describe(graph, &fields, state));
        }
    }
}
