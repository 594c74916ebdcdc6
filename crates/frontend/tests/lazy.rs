//! Which functions get bytecode, and that it does not depend on when.

mod common;

use common::{EAGER, LAZY, ascii, compile, compile_inner, stubs};
use smallblock_frontend::{compile_function, compile_script};

#[test]
fn only_functions_called_at_once_are_compiled_with_their_parent() {
    let cases = [
        ("function f() {}", false),
        ("(function () {})", false),
        ("f(() => 1)", false),
        ("(function () {})()", true),
        ("(function () {}).call(this)", true),
        ("!function () {}()", true),
        ("(async (a = (1)) => {})()", true),
    ];
    for (source, is_compiled) in cases {
        let script = compile(source, &LAZY).unwrap();
        assert_eq!(stubs(&script).next().unwrap().compiled.is_some(), is_compiled, "{source}");
    }
}

#[test]
fn inner_functions_are_skipped_unread() {
    let source = "function f() { let a; return [function () { return 1 + a }, b => 2 + a] }";
    let script = compile_script(ascii(source), &LAZY).unwrap();
    let lazy = &stubs(&script).next().unwrap().lazy;
    let spoiled = source.replace('+', "@");
    assert_eq!(
        compile_function(ascii(&spoiled), lazy, &LAZY),
        Ok(compile_function(ascii(source), lazy, &LAZY).unwrap())
    );
}

#[test]
fn lazy_and_eager_bytecode_are_the_same() {
    let cases = [
        "let a, b; return [() => () => a, function g() { b = g }]",
        "return (a, { b = () => a } = function () {}) => async c => await b(c, this, arguments)",
        "(() => { const a = 1; (function () { return () => a })() })()",
        "for (let i = 0; i < 3; i++) for (const j of () => j) g(() => i + j)",
        "for (var g = a => a in {});",
        "with (p) { let a; return () => a + b }",
        "let a; eval('var b'); return function () { return () => eval('a') + b }",
        "{ function g() { return g } } return g",
        "return arguments[0] + (() => p++)()",
        "return class A extends p { #a = () => super.a; [p] = A; static #b() {} static { var c = () => c }
            constructor() { (() => super())() } get c() { return () => this.#a + A.#b() } }",
        "return { *a() { yield* super.a }, async *b() { for await (const c of this) yield () => c } }",
        "switch (p) { case 0: let a; case 1: return () => a }",
    ];
    for body in cases {
        let source = format!("function f(p) {{ {body} }}");
        let [eager, lazy] = [EAGER, LAZY].map(|options| {
            let mut script = compile_script(ascii(&source), &options).expect(body);
            compile_inner(ascii(&source), &mut script);
            script
        });
        assert!(eager == lazy, "{body}");
    }
}
