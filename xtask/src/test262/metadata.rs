//! Reads the few keys of a test's YAML frontmatter that say how to run it.

#[derive(Default, PartialEq, Debug)]
pub struct Metadata<'a> {
    pub includes: Vec<&'a str>,
    flags: Vec<&'a str>,
    pub features: Vec<&'a str>,
    /// The name of the error that the test must throw.
    pub negative: Option<&'a str>,
}

impl<'a> Metadata<'a> {
    pub fn parse(source: &'a str) -> Metadata<'a> {
        let yaml =
            source.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/")).map_or("", |(yaml, _)| yaml);
        let lines = yaml.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let margin = lines.clone().map(indentation).min().unwrap_or(0);

        let mut metadata = Metadata::default();
        let mut key = "";
        for line in lines {
            let mut text = line.trim();
            if indentation(line) == margin
                && !text.starts_with('-')
                && let Some(entry) = text.split_once(':')
            {
                (key, text) = entry;
            }
            // Serves both `[a, b]` and one `- a` to a line.
            let items = text.split(['[', ']', ',', ' ']).filter(|item| !matches!(*item, "" | "-"));
            match key {
                "includes" => metadata.includes.extend(items),
                "flags" => metadata.flags.extend(items),
                "features" => metadata.features.extend(items),
                "negative" => metadata.negative = text.strip_prefix("type:").map(str::trim).or(metadata.negative),
                _ => {}
            }
        }
        metadata
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    /// For each run that the test needs, whether it is in strict mode.
    pub fn strict_modes(&self) -> &'static [bool] {
        if self.has_flag("raw") || self.has_flag("noStrict") {
            &[false]
        } else if self.has_flag("onlyStrict") {
            &[true]
        } else {
            &[false, true]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Metadata;

    #[test]
    fn reads_both_list_styles_and_ignores_prose() {
        let source = "/*---\ninfo: |\n  flags: [raw]\nincludes:\n  - a.js\n  - b.js\nflags: [async, onlyStrict]\n\
                      negative:\n  type: SyntaxError\n  phase: parse\n---*/";
        let expected = Metadata {
            includes: vec!["a.js", "b.js"],
            flags: vec!["async", "onlyStrict"],
            features: Vec::new(),
            negative: Some("SyntaxError"),
        };
        assert_eq!(Metadata::parse(source), expected);
        assert_eq!(Metadata::parse(&source.replace('\n', "\r")), expected);
        assert_eq!(expected.strict_modes(), [true]);
    }
}
