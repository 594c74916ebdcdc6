//! The passes over a finished graph.

mod dead_code;
mod escape;
mod flow;
mod hoist;
mod numbering;
mod phis;

use crate::ir::Graph;

pub fn optimize(graph: &mut Graph) {
    let flow = flow::Flow::new(graph);
    phis::remove_trivial(graph);
    phis::unbox(graph);
    numbering::share_equal_values(graph, &flow);
    dead_code::remove(graph);
    if escape::forward_loads(graph) {
        phis::unbox(graph);
        numbering::share_equal_values(graph, &flow);
    }
    if hoist::move_out_of_loops(graph, &flow) {
        numbering::share_equal_values(graph, &flow);
    }
    dead_code::remove(graph);
    escape::remove_allocations(graph);
    dead_code::remove(graph);
    numbering::remove_barriers(graph);
}
