//! Reading finished bytecode: listing and checking it.

use std::fmt::Write;

use crate::{CompiledFunction, Constant, Instr, Operand, Reg};

/// Each instruction with its start and end.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (usize, Instr, usize)> {
    let mut pc = 0;
    std::iter::from_fn(move || {
        (pc < code.len()).then(|| {
            let (instr, next) = Instr::decode(code, pc);
            (std::mem::replace(&mut pc, next), instr, next)
        })
    })
}

/// A listing with one instruction a line, its jump target and constants spelled out.
pub fn disassemble(function: &CompiledFunction) -> String {
    let mut text = String::new();
    for (pc, instr, _) in instructions(&function.body.code) {
        let _ = write!(text, "{pc:5}  {instr}");
        instr.for_each_operand(|operand| {
            let _ = match operand {
                Operand::Label(label) => write!(text, "  ; to {}", pc as i32 + label.0),
                Operand::ConstId(id) => write!(text, "  ; {}", describe(&function.constants[id.0 as usize])),
                _ => Ok(()),
            };
        });
        text.push('\n');
    }
    for handler in &function.body.handlers {
        let _ = writeln!(text, "       try {}..{} catch {}", handler.start, handler.end, handler.target);
    }
    text
}

fn describe(constant: &Constant) -> String {
    match constant {
        Constant::String(text) => format!("{:?}", text.to_string()),
        Constant::BigInt(digits) => format!("{digits}n"),
        Constant::Function(stub) => format!("function {}", stub.name),
        Constant::Keys { keys, .. } => {
            format!("{{{}}}", keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        }
        Constant::Array(elements) => format!("{} elements", elements.len()),
        Constant::RegExp { pattern, flags } => format!("/{pattern}/{flags}"),
        Constant::Blob(_) => "scope".into(),
        Constant::Template(_) => "template".into(),
        other => format!("{other:?}"),
    }
}

/// Checks what the tiers take on trust: operands are in range, jumps land on instructions, and code does not run off
/// its end.
pub fn verify(function: &CompiledFunction) -> Result<(), String> {
    let code = &function.body.code;
    let mut starts = vec![None; code.len()];
    instructions(code).for_each(|(pc, instr, _)| starts[pc] = Some(instr));
    let within = |first: Reg, count: u16| u32::from(first.0) + u32::from(count) <= u32::from(function.register_count);
    let window = |base: Reg, argc: u16| within(base.plus(Reg::FIRST_ARGUMENT.0), argc);
    let mut ends = false;
    for (pc, instr, _) in instructions(code) {
        let mut valid = match instr {
            Instr::Call(op) => window(op.base, op.argc),
            Instr::CallFunction(op) => window(op.base, op.argc),
            Instr::New(op) => window(op.base, op.argc),
            Instr::Construct(op) => window(op.base, op.argc),
            Instr::CallSpread(op) => window(op.base, 1),
            Instr::ConstructSpread(op) => window(op.base, 1),
            Instr::CallRuntime(op) => within(op.first, op.count),
            Instr::CallPrimitive(op) => within(op.first, op.count),
            Instr::FillUndefined(op) => within(op.first, op.count),
            Instr::Concat(op) => within(op.first, op.count),
            Instr::CreateObject(op) => within(op.first, op.count),
            Instr::CreateArray(op) => within(op.first, op.count),
            Instr::GetMethod(op) => within(op.dst, 2),
            Instr::GetIterator(op) => within(op.state, 2),
            Instr::ForInPrepare(op) => within(op.state, 4),
            Instr::Yield(op) => within(Reg(0), op.live),
            Instr::Await(op) => within(Reg(0), op.live),
            _ => true,
        };
        instr.for_each_operand(|operand| {
            valid &= match operand {
                Operand::In(reg) | Operand::Out(reg) | Operand::InOut(reg) => reg >= Reg::NEW_TARGET && within(reg, 1),
                Operand::ConstId(id) => (id.0 as usize) < function.constants.len(),
                Operand::Slot(slot) => slot.0 < function.body.feedback_words,
                Operand::Label(label) => match starts.get(pc.wrapping_add_signed(label.0 as isize)) {
                    Some(Some(target)) => label.0 > 0 || matches!(target, Instr::LoopHeader(_)),
                    _ => false,
                },
                Operand::Regs(_) | Operand::Immediate => true,
            }
        });
        if !valid {
            return Err(format!("bad operand at {pc}: {instr}"));
        }
        ends = matches!(
            instr,
            Instr::Return(_) | Instr::ReturnUndefined(_) | Instr::Throw(_) | Instr::Jump(_) | Instr::CallRuntime(_)
        );
    }
    if ends { Ok(()) } else { Err("the code runs off its end".into()) }
}
