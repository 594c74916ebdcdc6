//! Which patterns are rejected, and why.

use smallblock_regexp::{Flags, MAX_NESTING, check_syntax, compile};

fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

#[test]
fn early_errors() {
    let cases = [
        ("(", "", "Unterminated group"),
        (")", "", "Unmatched ')'"),
        ("[a", "", "Unterminated character class"),
        ("\\", "", "\\ at end of pattern"),
        ("a**", "", "Nothing to repeat"),
        ("{1}", "", "Nothing to repeat"),
        ("a{2,1}", "", "numbers out of order in {} quantifier"),
        ("a{", "u", "Incomplete quantifier"),
        ("]", "u", "Lone quantifier brackets"),
        ("(?<=a)*", "", "Invalid quantifier"),
        ("(?=a)*", "u", "Invalid quantifier"),
        ("[b-a]", "", "Range out of order in character class"),
        (r"[\d-a]", "u", "Invalid character class"),
        (r"\a", "u", "Invalid escape"),
        (r"\1", "u", "Invalid escape"),
        (r"\u{110000}", "u", "Invalid Unicode escape"),
        ("(?<1>)", "", "Invalid capture group name"),
        ("(?<a>)(?<a>)", "", "Duplicate capture group name"),
        ("(?:(?<a>)|b)(?:c|(?<a>))", "", "Duplicate capture group name"),
        (r"(?<a>)\k", "", "Invalid named reference"),
        (r"(?<a>)\k<b>", "", "Invalid named capture referenced"),
        ("(?x:)", "", "Invalid group"),
        ("(?i-i:)", "", "Repeated flag in flag group"),
        ("(?-:)", "", "Invalid flag group"),
        (r"\p{letter}", "u", "Invalid property name"),
        (r"\p{RGI_Emoji}", "u", "Invalid property name"),
        (r"\P{RGI_Emoji}", "v", "Invalid property name"),
        (r"[^\q{ab}]", "v", "Negated character class may contain strings"),
        ("[a&&b--c]", "v", "Invalid set operation in character class"),
        ("[(]", "v", "Invalid character in character class"),
    ];
    for (pattern, flags, reason) in cases {
        let error = check_syntax(&utf16(pattern), flags).expect_err(pattern);
        assert_eq!(error.to_string(), format!("Invalid regular expression: /{pattern}/{flags}: {reason}"));
        assert_eq!(compile(&utf16(pattern), Flags::parse(flags).unwrap()).err(), Some(error));
    }
}

#[test]
fn flags_are_checked_and_ordered() {
    assert_eq!(Flags::parse("ysmigdv").unwrap().to_string(), "dgimsvy");
    for flags in ["gg", "x", "uv", "G"] {
        assert!(Flags::parse(flags).is_err(), "{flags}");
    }
}

#[test]
fn names_are_listed_in_order_with_their_groups() {
    let program = compile(&utf16(r"(?<z>.)(.)(?<\u0061>.)|(?<z>.)"), Flags::default()).unwrap();
    let names: Vec<_> = program.group_names().iter().map(|name| (name.name.clone(), name.groups.clone())).collect();
    assert_eq!(names, [(utf16("z"), vec![1, 4]), (utf16("a"), vec![3])]);
    assert_eq!(program.capture_count(), 5);
}

#[test]
fn size_and_nesting_are_limited() {
    let compiles = |pattern: &str, flags| compile(&utf16(pattern), Flags::parse(flags).unwrap()).is_ok();
    for (open, close) in [("(a|b", "c)*"), ("(?<=a", ")"), ("[a", "]")] {
        let nested = |depth| open.repeat(depth) + &close.repeat(depth);
        assert!(compiles(&nested(MAX_NESTING), "v"));
        assert!(!compiles(&nested(100_000), "v"));
    }
    assert!(!compiles(&"()".repeat(40_000), ""));
    assert!(!compiles(&r"\p{L}".repeat(10_000), "u"));
    assert!(compiles("(?:(?:ab){99999999999}){99999999999}", ""));
}
