//! Breaking an inspected object's entries into lines, by the rules of Node's `util.inspect`.

const LINE_WIDTH: usize = 80;
const MAX_COLUMNS: usize = 12;
const SEPARATOR: usize = ", ".len();

fn width(text: &str) -> usize {
    text.chars().count()
}

/// `open`, the entries and `close`: on one line if `may_join` and they fit, and otherwise one to a line.
pub(crate) fn enclose(open: &str, entries: &[String], close: char, indent: usize, may_join: bool) -> String {
    if entries.is_empty() {
        return format!("{open}{close}");
    }
    let total = entries.iter().map(|entry| width(entry) + 2).sum::<usize>() + indent + width(open) + 10;
    if may_join && total <= LINE_WIDTH && !open.contains('\n') && !entries.iter().any(|entry| entry.contains('\n')) {
        return format!("{open} {} {close}", entries.join(", "));
    }
    let margin = " ".repeat(indent);
    format!("{open}\n{margin}  {}\n{margin}{close}", entries.join(&format!(",\n{margin}  ")))
}

/// The rows of a grid of short array elements, or `None` if they are too long or too uneven for one.
pub(crate) fn grid(entries: &[String], indent: usize, align_right: bool) -> Option<Vec<String>> {
    let widths: Vec<usize> = entries.iter().map(|entry| width(entry)).collect();
    let (longest, total) = (*widths.iter().max()?, widths.iter().sum::<usize>() + SEPARATOR * widths.len());
    let cell = longest + SEPARATOR;
    if cell * 3 + indent >= LINE_WIDTH || (total <= cell * 5 && longest > 6) {
        return None;
    }
    // Aims for a square, given that characters are 2.5 times as high as they are wide.
    let count = entries.len() as f64;
    let biased = (cell as f64 - 3.0 - (cell as f64 - total as f64 / count).sqrt()).max(1.0);
    let columns = ((2.5 * biased * count).sqrt() / biased).round() as usize;
    let columns = columns.min((LINE_WIDTH - indent) / cell).min(MAX_COLUMNS);
    if columns <= 1 {
        return None;
    }
    let column_width = |column| widths.iter().skip(column).step_by(columns).copied().max().unwrap_or(0);
    let row = |row: &[String]| {
        let cells = row.iter().enumerate().map(|(column, entry)| {
            let padding = " ".repeat(column_width(column) - width(entry));
            match (align_right, column + 1 == row.len()) {
                (true, true) => format!("{padding}{entry}"),
                (true, false) => format!("{padding}{entry}, "),
                (false, true) => entry.clone(),
                (false, false) => format!("{entry}, {padding}"),
            }
        });
        cells.collect()
    };
    Some(entries.chunks(columns).map(row).collect())
}
