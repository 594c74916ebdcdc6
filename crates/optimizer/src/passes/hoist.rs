//! Moving what a loop computes or checks afresh on every iteration to before the loop.

use super::flow::Flow;
use crate::ir::Graph;

/// Returns whether anything moved.
pub fn move_out_of_loops(graph: &mut Graph, flow: &Flow) -> bool {
    let (mut inside, mut moved) = (vec![None; graph.nodes.len()], false);
    for it in &flow.loops {
        let (writes, header) = (it.writes(graph), &graph[it.header]);
        let (entry, latches, entry_state) =
            (header.predecessors[0], header.predecessors[1..].to_vec(), header.entry_state);
        for &id in it.blocks.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)) {
            inside[id.0 as usize] = Some(it.header);
        }
        for &block in it.blocks.iter().filter(|&&block| latches.iter().all(|&latch| flow.dominates(block, latch))) {
            for id in std::mem::take(&mut graph[block].nodes) {
                let node = &graph[id];
                let is_invariant = node.op.is_movable()
                    && node.op.reads().is_none_or(|class| writes >> class.0 & 1 == 0)
                    && (node.state.is_none() || entry_state.is_some())
                    && node.inputs.iter().all(|input| inside[input.0 as usize] != Some(it.header));
                if is_invariant {
                    graph[id].state = node.state.and(entry_state);
                    (inside[id.0 as usize], moved) = (None, true);
                }
                graph[if is_invariant { entry } else { block }].nodes.push(id);
            }
        }
    }
    moved
}
