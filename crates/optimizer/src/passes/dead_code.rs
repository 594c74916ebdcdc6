//! Removing what nothing needs.

use crate::ir::{End, Graph, Id, StateId};

/// A box that only exits use goes too, since they read what is inside it.
pub fn remove(graph: &mut Graph) {
    let (mut live, mut seen_states) = (vec![false; graph.nodes.len()], vec![false; graph.states.len()]);
    let mut pending: Vec<Id> = Vec::new();
    let mut need_state = |pending: &mut Vec<Id>, state: StateId| {
        if !std::mem::replace(&mut seen_states[state.0 as usize], true) {
            pending.extend(graph.state_values(state).map(|id| graph.exit_source(id).0));
        }
    };
    for block in graph.order.iter().map(|&block| &graph[block]) {
        pending.extend(block.nodes.iter().filter(|&&id| graph[id].op.is_required()).chain(block.end.inputs()));
        let exit = if let End::Exit(state) = block.end { Some(state) } else { None };
        // A later pass may yet move a check to a loop's entry.
        exit.into_iter().chain(block.entry_state).for_each(|state| need_state(&mut pending, state));
    }
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut live[id.0 as usize], true) {
            pending.extend(&graph[id].inputs);
            graph[id].state.into_iter().for_each(|state| need_state(&mut pending, state));
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|id| live[id.0 as usize]);
        block.nodes.retain(|id| live[id.0 as usize]);
    }
}
