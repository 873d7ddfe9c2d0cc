//! Applies `%if`, DEFINEs and the suite's substitutions to the RUN lines.

use super::{Error, Features, Paths, RunLine, Script, Step, StepKind, conditional, paths};

const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_TEST_BYTES: usize = 64 << 20;
const MAX_DEFINES: usize = 1000;

/// Stands for `%%` until every rule has been applied. No directive can contain it.
pub(super) const HIDDEN_PERCENT: &str = "\0";

/// Literal text to replace throughout a RUN line.
#[derive(Clone, Debug)]
pub(crate) struct Substitution {
    pub pattern: String,
    pub value: String,
}

/// What a test's RUN lines are expanded with.
pub(crate) struct Context<'a> {
    pub substitutions: &'a [Substitution],
    pub features: &'a Features,
    pub paths: Paths<'a>,
}

impl Script {
    /// The RUN lines in file order, ready for the shell.
    pub fn expand(&self, context: &Context) -> Result<Vec<RunLine>, Error> {
        let mut rules = Rules {
            list: context.substitutions.into(),
            defined: 0,
        };
        let mut lines = Vec::new();
        let mut total = 0;
        for step in &self.steps {
            let fault = |message| Error::at(step.place.first, message);
            if step.kind != StepKind::Run {
                rules.define(step).map_err(fault)?;
                continue;
            }
            let line = rules.apply(step, context).map_err(fault)?;
            total += line.command.len();
            if total > MAX_TEST_BYTES {
                return Err(fault(
                    "the RUN lines together expand past the limit of 64 MiB".into(),
                ));
            }
            lines.push(line);
        }
        Ok(lines)
    }
}

/// The substitutions in force at one point of the file, in the order they apply.
struct Rules<'a> {
    list: std::borrow::Cow<'a, [Substitution]>,
    defined: usize,
}

impl Rules<'_> {
    fn define(&mut self, step: &Step) -> Result<(), String> {
        let keyword = step.kind.keyword();
        let (name, value) = step
            .text
            .split_once('=')
            .ok_or_else(|| format!("`{keyword}` needs the form `%{{name}} = value`"))?;
        let (name, value) = (name.trim(), value.trim());
        if !is_definable(name) {
            return Err(format!(
                "`{name}` cannot be defined: write `%{{name}}`, with a letter or `_` first, then letters, digits, `-`, `_` or `:`"
            ));
        }
        let rule = Substitution {
            pattern: name.into(),
            value: value.into(),
        };
        let list = self.list.to_mut();
        let known: Vec<usize> = (0..list.len())
            .filter(|&i| list[i].pattern.contains(name))
            .collect();
        match (step.kind, known.as_slice()) {
            (StepKind::Define, []) if !paths::is_built_in(name) => {
                self.defined += 1;
                if self.defined > MAX_DEFINES {
                    return Err(format!(
                        "the test exceeds the limit of {MAX_DEFINES} DEFINEs"
                    ));
                }
                list.insert(0, rule);
            }
            (StepKind::Define, _) => {
                return Err(format!(
                    "`{name}` is already defined; use `REDEFINE:` to change it"
                ));
            }
            (_, &[only]) if list[only].pattern == name => list[only] = rule,
            (_, []) if paths::is_built_in(name) => list.push(rule),
            (_, []) => return Err(format!("`{name}` is not defined; use `DEFINE:` first")),
            _ => {
                return Err(format!(
                    "`{name}` is part of another substitution, so it cannot be redefined"
                ));
            }
        }
        Ok(())
    }

    fn apply(&self, step: &Step, context: &Context) -> Result<RunLine, String> {
        check_length(step.text.len())?;
        // In lit a pattern that begins with a blank also matches at the start of the command.
        let line = format!(" {}", step.text).replace("%%", HIDDEN_PERCENT);
        let mut line = conditional::resolve(&line, context.features)?;
        for Substitution { pattern, value } in self.list.iter() {
            let count = line.matches(pattern.as_str()).count();
            if count > 0 {
                check_length(
                    line.len() - count * pattern.len() + count.saturating_mul(value.len()),
                )?;
                line = line.replace(pattern, value).replace("%%", HIDDEN_PERCENT);
            }
        }
        let line = line.trim();
        let command = context.paths.fill_in(line);
        check_length(command.len())?;
        let template = line.replace(HIDDEN_PERCENT, "%%");
        Ok(RunLine {
            place: step.place,
            command,
            template,
            uses_scratch: paths::names_scratch(line),
        })
    }
}

fn check_length(bytes: usize) -> Result<(), String> {
    if bytes > MAX_LINE_BYTES {
        return Err("this RUN line expands past the limit of 1 MiB".into());
    }
    Ok(())
}

fn is_definable(name: &str) -> bool {
    let Some(name) = name
        .strip_prefix("%{")
        .and_then(|name| name.strip_suffix('}'))
    else {
        return false;
    };
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}
