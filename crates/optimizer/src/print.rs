//! The graph as text, for `--print-ir`.

use std::fmt::{self, Display};

use crate::ir::{End, Graph, Id, Op, Rep};

impl Graph {
    fn operands(&self, ids: &[Id]) -> String {
        let operand = |&id: &Id| match (self[id].op, self[id].rep) {
            (Op::Const(bits), Rep::Int32) => (bits as i32).to_string(),
            (Op::Const(bits), Rep::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(bits), _) => format!("{bits:#x}"),
            (Op::Heap(index, _), _) => format!("constant{index}"),
            (Op::Header(offset), _) => format!("frame[{offset}]"),
            _ => format!("v{}", id.0),
        };
        ids.iter().map(operand).collect::<Vec<_>>().join(", ")
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &id in &self.order {
            let block = &self[id];
            writeln!(f, "b{}:", id.0)?;
            for &id in block.phis.iter().chain(&block.nodes) {
                let node = &self[id];
                let result =
                    if node.rep == Rep::None { String::new() } else { format!("v{}: {:?} = ", id.0, node.rep) };
                writeln!(f, "  {result}{:?} {}", node.op, self.operands(&node.inputs))?;
            }
            let targets: Vec<_> = block.end.successors().iter().map(|target| format!("b{}", target.0)).collect();
            let name = match &block.end {
                End::Branch(test, ..) => format!("Branch {test:?}"),
                End::Jump(_) => "Jump".into(),
                End::Switch(..) => "Switch".into(),
                End::Return(_) => "Return".into(),
                End::Exit(state) => format!("Exit {:?}", self[*state].reason),
                End::Open | End::Unreachable => "Unreachable".into(),
            };
            writeln!(f, "  {name} {} {}", self.operands(block.end.inputs()), targets.join(" "))?;
        }
        Ok(())
    }
}
