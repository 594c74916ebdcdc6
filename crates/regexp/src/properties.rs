//! The Unicode properties that `\p{…}` can name.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use icu_properties::props::{
    BasicEmoji, GeneralCategory, GeneralCategoryGroup, IdContinue, IdStart, Script, WhiteSpace,
};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, CodePointSetDataBorrowed, EmojiSetData, PropertyParser};

use crate::charset::{CharSet, MAX_CODE_POINT};

// ICU4X lacks these lists. Each holds sequences separated by white space; `data/README.md` gives their origin.
const KEYCAP: &str = include_str!("../data/Emoji_Keycap_Sequence.txt");
const MODIFIER: &str = include_str!("../data/RGI_Emoji_Modifier_Sequence.txt");
const FLAG: &str = include_str!("../data/RGI_Emoji_Flag_Sequence.txt");
const TAG: &str = include_str!("../data/RGI_Emoji_Tag_Sequence.txt");
const ZWJ: &str = include_str!("../data/RGI_Emoji_ZWJ_Sequence.txt");

/// A property that has been recognized but not yet expanded.
#[derive(Clone, Copy)]
pub(crate) enum Property {
    UpTo(u32),
    Binary(CodePointSetDataBorrowed<'static>),
    Category(GeneralCategoryGroup),
    Script(Script),
    ScriptExtensions(Script),
    Strings { basic_emoji: bool, lists: &'static [&'static str] },
}

impl Property {
    /// Looks up `\p{name}`.
    pub fn lone(name: &str) -> Option<Self> {
        let sequences = |lists| Self::Strings { basic_emoji: false, lists };
        Some(match name {
            "Any" => Self::UpTo(MAX_CODE_POINT),
            "ASCII" => Self::UpTo(0x7F),
            "Assigned" => Self::Category(GeneralCategoryGroup::Unassigned.complement()),
            "space" => Self::Binary(CodePointSetData::new::<WhiteSpace>()),
            "Basic_Emoji" => Self::Strings { basic_emoji: true, lists: &[] },
            "RGI_Emoji" => Self::Strings { basic_emoji: true, lists: &[KEYCAP, MODIFIER, FLAG, TAG, ZWJ] },
            "Emoji_Keycap_Sequence" => sequences(&[KEYCAP]),
            "RGI_Emoji_Modifier_Sequence" => sequences(&[MODIFIER]),
            "RGI_Emoji_Flag_Sequence" => sequences(&[FLAG]),
            "RGI_Emoji_Tag_Sequence" => sequences(&[TAG]),
            "RGI_Emoji_ZWJ_Sequence" => sequences(&[ZWJ]),
            _ => match CodePointSetData::new_for_ecma262(name.as_bytes()) {
                Some(set) => Self::Binary(set),
                None => Self::with_value("gc", name)?,
            },
        })
    }

    /// Looks up `\p{name=value}`.
    pub fn with_value(name: &str, value: &str) -> Option<Self> {
        // ICU4X also names ISO 15924 scripts that Unicode does not encode.
        let script = || {
            let encoded = |&script: &Script| CodePointMapData::new().iter_ranges_for_value(script).next().is_some();
            PropertyParser::<Script>::new().get_strict(value).filter(encoded)
        };
        match name {
            "General_Category" | "gc" => PropertyParser::new().get_strict(value).map(Self::Category),
            "Script" | "sc" => script().map(Self::Script),
            "Script_Extensions" | "scx" => script().map(Self::ScriptExtensions),
            _ => None,
        }
    }

    pub fn has_strings(self) -> bool {
        matches!(self, Self::Strings { .. })
    }

    /// The single characters, and the longer strings.
    pub fn expand(self) -> (CharSet, Vec<Vec<u32>>) {
        let mut strings = Vec::new();
        let chars = match self {
            Self::UpTo(last) => CharSet::new([(0, last)]),
            Self::Binary(set) => collect(set.iter_ranges()),
            Self::Category(group) => {
                collect(categories().iter().filter(|run| group.contains(run.1)).map(|run| run.0.clone()))
            }
            Self::Script(script) => collect(CodePointMapData::new().iter_ranges_for_value(script)),
            Self::ScriptExtensions(script) => collect(ScriptWithExtensions::new().get_script_extensions_ranges(script)),
            Self::Strings { basic_emoji, lists } => {
                let code_points = |text: &str| text.chars().map(u32::from).collect::<Vec<_>>();
                strings.extend(lists.iter().flat_map(|list| list.split_ascii_whitespace()).map(code_points));
                if basic_emoji {
                    let data = EmojiSetData::new::<BasicEmoji>().static_to_owned();
                    let list = data.to_code_point_inversion_list_string_list();
                    strings.extend(list.strings().iter().map(code_points));
                    collect(list.code_points().iter_ranges())
                } else {
                    CharSet::default()
                }
            }
        };
        (chars, strings)
    }
}

/// Walking the trie costs many times more than compiling a typical pattern, so it is done once.
fn categories() -> &'static [(RangeInclusive<u32>, GeneralCategory)] {
    static RUNS: OnceLock<Vec<(RangeInclusive<u32>, GeneralCategory)>> = OnceLock::new();
    RUNS.get_or_init(|| CodePointMapData::new().iter_ranges().map(|run| (run.range, run.value)).collect())
}

fn collect(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> CharSet {
    CharSet::new(ranges.map(RangeInclusive::into_inner).collect::<Vec<_>>())
}

pub(crate) fn is_identifier_start(c: char) -> bool {
    matches!(c, '$' | '_') || CodePointSetData::new::<IdStart>().contains(c)
}

pub(crate) fn is_identifier_part(c: char) -> bool {
    matches!(c, '$' | '\u{200C}' | '\u{200D}') || CodePointSetData::new::<IdContinue>().contains(c)
}
