//! Prints the differences between two files in the unified or the context format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Unified { context: usize },
    Context,
}

pub(super) struct Side<'a> {
    pub name: &'a Path,
    pub lines: Vec<Cow<'a, [u8]>>,
}

impl Format {
    pub fn write(self, old: &Side, new: &Side, out: &mut Vec<u8>) -> io::Result<()> {
        // Past the deadline the differences are still right, only no longer the fewest.
        let deadline = Instant::now() + Duration::from_secs(2);
        let changes = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &old.lines,
            &new.lines,
            Some(deadline),
        );
        let (old_mark, new_mark, context) = match self {
            Self::Unified { context } => ("---", "+++", context.min(old.lines.len())),
            Self::Context => ("***", "---", 3),
        };
        writeln!(
            out,
            "{old_mark} {}\n{new_mark} {}",
            old.name.display(),
            new.name.display()
        )?;
        for hunk in similar::group_diff_ops(changes, context) {
            match self {
                Self::Unified { .. } => unified_hunk(&hunk, old, new, out)?,
                Self::Context => context_hunk(&hunk, old, new, out)?,
            }
        }
        Ok(())
    }
}

fn unified_hunk(hunk: &[DiffOp], old: &Side, new: &Side, out: &mut Vec<u8>) -> io::Result<()> {
    let place = |range: Range<usize>| match range.len() {
        0 => format!("{},0", range.start),
        1 => range.end.to_string(),
        length => format!("{},{length}", range.start + 1),
    };
    let (before, after) = (
        extent(hunk, DiffOp::old_range),
        extent(hunk, DiffOp::new_range),
    );
    writeln!(out, "@@ -{} +{} @@", place(before), place(after))?;
    for change in hunk {
        if change.tag() == DiffTag::Equal {
            old.write(" ", change.old_range(), out);
        } else {
            old.write("-", change.old_range(), out);
            new.write("+", change.new_range(), out);
        }
    }
    Ok(())
}

fn context_hunk(hunk: &[DiffOp], old: &Side, new: &Side, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, "***************")?;
    let mut half = |side: &Side, range: fn(&DiffOp) -> Range<usize>, rule: &str| {
        let Range { start, end } = extent(hunk, range);
        let place = if end - start > 1 {
            format!("{},{end}", start + 1)
        } else {
            end.to_string()
        };
        writeln!(out, "{} {place} {rule}", &rule[1..])?;
        if hunk
            .iter()
            .any(|change| change.tag() != DiffTag::Equal && !range(change).is_empty())
        {
            for change in hunk {
                let mark = match change.tag() {
                    DiffTag::Equal => "  ",
                    DiffTag::Delete => "- ",
                    DiffTag::Insert => "+ ",
                    DiffTag::Replace => "! ",
                };
                side.write(mark, range(change), out);
            }
        }
        Ok::<_, io::Error>(())
    };
    half(old, DiffOp::old_range, "****")?;
    half(new, DiffOp::new_range, "----")
}

/// The lines of one side that a hunk covers.
fn extent(hunk: &[DiffOp], range: fn(&DiffOp) -> Range<usize>) -> Range<usize> {
    let start = hunk.first().map_or(0, |change| range(change).start);
    start..start + hunk.iter().map(|change| range(change).len()).sum::<usize>()
}

impl Side<'_> {
    fn write(&self, mark: &str, lines: Range<usize>, out: &mut Vec<u8>) {
        for line in &self.lines[lines] {
            out.extend(mark.as_bytes());
            out.extend(line.strip_suffix(b"\n").unwrap_or(line));
            out.push(b'\n');
        }
    }
}
