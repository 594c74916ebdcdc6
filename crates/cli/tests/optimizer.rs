//! What the optimizer leaves of small functions.

use std::process::Command;

/// The operations of `f`'s graph, without pins and operands, after `setup` and then six of `call`.
fn operations(setup: &str, call: &str) -> String {
    let script = format!("{setup};{}", format!("{call};").repeat(6));
    let flags = ["--stress-jit", "--print-ir", "-e", &script];
    let output = Command::new(env!("CARGO_BIN_EXE_smallblock")).args(flags).output().unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).unwrap();
    let graph = text.trim_end().rsplit("\n\n").next().unwrap();
    let names = graph.lines().filter_map(|line| line.rsplit(" = ").next()?.trim().split(['(', ' ']).next());
    names.filter(|name| *name != "Pin" && !name.ends_with(':')).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_second_load_reuses_the_first() {
    assert_eq!(
        operations("function f(p) { return p.x + p.x }; const o = { x: 1 }", "f(o)"),
        "FrameLoad Poll Guard Load Guard Load UnboxInt32 Checked BoxInt32 Return"
    );
}

#[test]
fn a_destructured_pair_is_not_allocated() {
    assert_eq!(
        operations("function f(a, b) { const [x, y] = [b, a]; return x - y }", "f(1, 2)"),
        "FrameLoad FrameLoad Poll Load Guard Guard Guard UnboxInt32 UnboxInt32 Checked BoxInt32 Return"
    );
}

#[test]
fn an_inlined_constructor_allocates_nothing() {
    let class = format!("class P {{ constructor(x) {{ this.x = x }} }}; {}", "new P(1);".repeat(10));
    assert_eq!(
        operations(&format!("{class} function f(a) {{ return new P(a).x + 1 }}"), "f(1)"),
        "FrameLoad Poll Load Guard Load Guard UnboxInt32 Checked BoxInt32 Return"
    );
}

#[test]
fn a_truncated_sum_has_no_overflow_check() {
    assert_eq!(
        operations("function f(a, b) { return (a + b) | 0 }", "f(2147483647, 1)"),
        "FrameLoad FrameLoad Poll UnboxInt32 UnboxInt32 Int BoxInt32 Return"
    );
}
