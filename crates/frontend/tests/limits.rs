//! Deep and large sources.

mod common;

use common::{EAGER, LAZY, ascii, compile_inner};
use smallblock_frontend::{ErrorKind, Options, compile_script, print_ast};

const MANY: usize = 100_000;

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn deep_nesting_is_a_range_error() {
    let openings = [
        "(",
        "[",
        "{",
        "!",
        "a=",
        "(a=",
        "x=>",
        "({a:",
        "a?a:",
        "a**",
        "new ",
        "`${",
        "f(",
        "if(a)",
        "for(;;)",
        "function f(){",
        "class A extends ",
        "(class{a=",
        "(class{static{",
        "try{",
        "#a in (",
    ];
    let patterns = [format!("let {}", "[".repeat(MANY)), format!("let {}", "{a:".repeat(MANY))];
    let chains = [".a", "()", "[0]", ".a()", "<a", "?.a"].map(|link| format!("a{}", link.repeat(MANY)));
    for source in openings.map(|opening| opening.repeat(MANY)).into_iter().chain(patterns).chain(chains) {
        for options in [LAZY, EAGER] {
            let error = compile_script(ascii(&source), &options).err();
            assert_eq!(error.map(|error| error.kind), Some(ErrorKind::Range), "{}", &source[..20]);
        }
        assert!(print_ast(ascii(&source), &LAZY).is_err());
    }
}

#[test]
fn the_stack_limit_is_respected() {
    let here = 0u8;
    let options = Options { stack_limit: std::ptr::from_ref(&here).addr(), ..LAZY };
    assert_eq!(compile_script(ascii("1"), &options).unwrap_err().kind, ErrorKind::Range);
}

#[test]
fn long_flat_code_compiles() {
    let bodies = [
        format!("a{}", "+a.b".repeat(MANY)),
        format!("return a{}", "||a".repeat(MANY)),
        format!("{};", "if(a)b();else ".repeat(MANY)),
        format!("return [{}]", list(150_000, |i| format!("{i}.5,"))),
        format!("return [{}]", list(70_000, |i| format!("{{v:a+{i}}},"))),
        format!("return {{{}}}", list(70_000, |i| format!("f{i}:{i},"))),
        format!("return `{}`", "${a},".repeat(MANY)),
        format!("f({})", "a,".repeat(MANY)),
        list(20_000, |i| format!("let v{i}=a+(a={i}),w{i}=()=>v{i};")),
    ];
    for body in bodies {
        let source = format!("function f(a){{{body}}}");
        compile_inner(ascii(&source), &mut compile_script(ascii(&source), &LAZY).unwrap());
    }
}

#[test]
fn a_huge_scope_spills_to_a_context() {
    let source = format!("function f(){{{}}}", list(70_000, |i| format!("var v{i};")));
    assert!(compile_script(ascii(&source), &EAGER).is_ok());
}

#[test]
fn a_frame_that_is_too_large_is_a_range_error() {
    let open_block = format!("{{{}", list(8_000, |i| format!("let v{i};")));
    let source = format!("function f(){{{}{}}}", open_block.repeat(9), "}".repeat(9));
    assert_eq!(compile_script(ascii(&source), &EAGER).unwrap_err().kind, ErrorKind::Range);
}
