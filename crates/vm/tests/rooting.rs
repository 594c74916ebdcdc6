//! The mechanical check of the one rule: the collector cannot see a handle in a `Vec`, `Box` or map.

use std::path::Path;

const CONTAINERS: &[&str] =
    &["Vec", "VecDeque", "Box", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "SmallVec", "Rc", "Arc"];
const HANDLES: &[&str] = &[
    "Value",
    "Object",
    "Array",
    "Function",
    "JsString",
    "Flat",
    "Symbol",
    "BigInt",
    "Key",
    "Shape",
    "ValueArray",
    "WeakArray",
    "Bytes",
    "TypedArray",
    "ArrayBuffer",
    "Property",
    "Descriptor",
    "List",
    "FunctionInfo",
    "Word",
];
/// The fields of `Vm` that it reports as roots, and that of `Needs`, which is moved there before any allocation.
const ROOTS: &[&str] = &["jobs: VecDeque<Value>", "handles: Vec<Value>", "values: Vec<Value>,"];

/// Whether a line names a container with a handle among its type arguments.
fn holds_handle(line: &str) -> bool {
    CONTAINERS.iter().flat_map(|container| [format!("{container}<"), format!("{container}::<")]).any(|opening| {
        line.match_indices(&opening).any(|(start, _)| {
            let mut depth = 1;
            let arguments = line[start + opening.len()..].split(|c| {
                depth += i32::from(c == '<') - i32::from(c == '>');
                depth == 0
            });
            let arguments = arguments.into_iter().next().unwrap_or_default();
            !arguments.contains("Fn")
                && arguments.split(|c: char| !c.is_alphanumeric()).any(|name| HANDLES.contains(&name))
        })
    })
}

fn scan(directory: &Path, found: &mut Vec<String>) {
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            scan(&path, found);
            continue;
        }
        for (index, line) in std::fs::read_to_string(&path).unwrap().lines().enumerate() {
            if holds_handle(line) && !ROOTS.iter().any(|root| line.contains(root)) {
                found.push(format!("{}:{}: {}", path.display(), index + 1, line.trim()));
            }
        }
    }
}

#[test]
fn the_check_knows_a_violation() {
    assert!(holds_handle("let keys: Vec<(u32, Key)> = Vec::new();"));
    assert!(holds_handle("iter.collect::<Vec<Option<Object>>>()"));
    assert!(!holds_handle("fn f(bytes: Vec<u8>, value: Value)"));
}

#[test]
fn no_handle_is_declared_in_an_untraced_container() {
    let mut found = Vec::new();
    for source in ["src", "../builtins/src"] {
        scan(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), &mut found);
    }
    assert!(found.is_empty(), "use `List` for these:\n{}", found.join("\n"));
}
