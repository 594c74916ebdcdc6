//! What is rejected, with which message, and the valid code that looks like it.

mod common;

use common::{EAGER, LAZY, ascii, compile, stubs};
use smallblock_bytecode::Constant;
use smallblock_frontend::{ErrorKind, Options, compile_dynamic_function, compile_eval};

#[test]
fn invalid_code_is_rejected_even_inside_a_lazy_function() {
    let cases = [
        ("a = );", "Unexpected token ')'"),
        ("a b", "Unexpected identifier 'b'"),
        ("'a\n'", "Invalid or unexpected token"),
        ("1_", "Invalid or unexpected token"),
        ("let x; { var x }", "Identifier 'x' has already been declared"),
        ("try {} catch (e) { let e }", "Identifier 'e' has already been declared"),
        ("const x", "Missing initializer in const declaration"),
        ("a + b = 1", "Invalid left-hand side in assignment"),
        ("a?.b = 1", "Invalid left-hand side in assignment"),
        ("({ a = 1 })", "Invalid shorthand property initializer"),
        ("[{ a = 1 }.b] = c", "Invalid shorthand property initializer"),
        ("[...a, b] = c", "Rest element must be last element"),
        ("([(a)]) => 1", "Invalid destructuring assignment target"),
        ("(a, a) => 1", "Duplicate parameter name not allowed in this context"),
        ("a + (b) => 1", "Malformed arrow function parameter list"),
        ("a ?? b || c", "Unexpected token '||'"),
        ("function* g(a = yield) {}", "Yield or await expression not allowed in formal parameter"),
        ("function eval() { 'use strict' }", "Unexpected eval or arguments in strict mode"),
        ("'use strict'; 010", "Octal literals are not allowed in strict mode."),
        ("a: { continue a }", "Illegal continue statement: 'a' does not denote an iteration statement"),
        ("for (;;) () => { break }", "Illegal break statement"),
        ("class A { m() { this.#x } }", "Private field '#x' must be declared in an enclosing class"),
        ("class A { constructor() { super() } }", "'super' keyword unexpected here"),
        ("/(/", "Invalid regular expression: /(/"),
        ("%Name()", "Unexpected token '%'"),
    ];
    for (source, message) in cases {
        for source in [source.to_string(), format!("function outer() {{ {source} }}")] {
            let error = compile(&source, &LAZY).expect_err(&source);
            assert_eq!(error.kind, ErrorKind::Syntax);
            assert!(error.message.starts_with(message), "{source}: {error}");
        }
    }
}

#[test]
fn unusual_code_is_accepted() {
    let cases = [
        "#!shebang\n<!-- comment\n--> comment",
        "({ a = 1, __proto__: b, __proto__: c } = d)",
        "({ a = 1 }, [b], ...c) => 1",
        "let\nlet_; var let, yield, await, async, of; for (async of => 1;;) break",
        "if (a) function f() {} else function f() {}",
        "{ function f() {} function f() {} }",
        "try {} catch (e) { var e }",
        "for (var i = 0 in a); f() = 1",
        "a\n++\nb; a = b ? .5 : c?.[0]; x = a / b / /=/",
        "t`\\u{` + `${{}}${`${1}`}`",
        "var ünï, \\u0061b, \u{1d465}; a.\\u0069f",
        "class A { get; set; static; async\nx; static async *#y() { #y in this } }",
    ];
    for source in cases {
        compile(source, &EAGER).expect(source);
    }
}

#[test]
fn errors_point_at_the_token() {
    let error = compile("let é = 1;\nlet é", &LAZY).unwrap_err();
    assert_eq!((error.start, error.end), (15, 16));
}

#[test]
fn the_parts_of_a_dynamic_function_must_stand_alone() {
    let compiles = |parameters: &str, body: &str| {
        let head = format!("function anonymous({parameters}\n");
        compile_dynamic_function(ascii(&format!("{head}) {{\n{body}\n}}")), head.len() as u32, &LAZY).is_ok()
    };
    assert!(compiles("a, b // comment", "return a // comment"));
    assert!(!compiles("/*", "*/) {"));
    assert!(!compiles("a) { (function (b", "})"));
    assert!(!compiles("", "}; function other() {"));
}

#[test]
fn direct_eval_is_checked_against_its_site() {
    let script = compile("function f() { let a; var b; eval('') }", &EAGER).unwrap();
    let constants = &stubs(&script).next().unwrap().compiled.as_ref().unwrap().constants;
    let scope = constants.iter().find_map(|c| if let Constant::Blob(blob) = c { Some(&blob[..]) } else { None });
    let compiles = |source, scope| compile_eval(ascii(source), scope, &LAZY).is_ok();
    assert!(compiles("var b, c; let a; new.target", scope));
    assert!(!compiles("var a", scope));
    assert!(!compiles("super.x", scope));
    assert!(!compiles("new.target", None));
}

#[test]
fn builtins_may_not_name_globals_or_unknown_primitives() {
    let options = Options { natives: Some(&|_| None), builtin: true, ..LAZY };
    assert!(compile("function f() { return [f, undefined, NaN, Infinity] }", &options).is_ok());
    assert_eq!(compile("function f() { Array }", &options).unwrap_err().message, "Array is not defined");
    assert_eq!(compile("function f() { %Nope() }", &options).unwrap_err().message, "%Nope is not a primitive");
}
