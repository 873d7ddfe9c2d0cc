//! One-line causes for failures that are not a directive's.

use std::path::Path;

use crate::config::Size;
use crate::process::Status;
use crate::shell::{Executed, Fault};
use crate::text;

pub(super) fn of_shell(fault: &Fault) -> String {
    match fault {
        Fault::NotFound { program } => {
            let name = text::name(program);
            let hint = match name.as_bytes() {
                [b'%', ..] => "define the substitution under [substitutions] in lit.toml",
                [b'(' | b'{', ..] => "the shell has no subshells or groups; use `sh -c`",
                [b'$' | b'`', ..] => {
                    "the shell has no variables or command substitution; use `sh -c`"
                }
                [b'#', ..] => "the shell has no comments",
                b"if" | b"for" | b"while" | b"case" => {
                    "the shell has no compound commands; use `sh -c`"
                }
                [b'/' | b'.', ..] => "there is no such file",
                _ if name.contains('=') => "the shell has no assignments; put `env` in front",
                _ if name.contains('/') => "a relative path must begin with `./`",
                _ => "give its directory with --path, or `path` in lit.toml",
            };
            format!("'{name}': command not found; {hint}")
        }
        Fault::Flood { program, limit } => format!(
            "`{}` exceeded the output limit of {}; raise it with --max-output, or `max_output` in lit.toml",
            text::name(program),
            Size(*limit)
        ),
        Fault::Refused(message) | Fault::Broken(message) => message.clone(),
        Fault::Stopped | Fault::Bypassed => "the command was stopped".into(),
    }
}

pub(super) fn of_command(command: &Executed) -> String {
    let program = program(command);
    let what = match command.status {
        Some(Status::SUCCESS) => {
            return format!("{program} succeeded, but `not` expects it to fail");
        }
        Some(status @ Status::Signalled(_)) => format!("{program} crashed with {status}"),
        Some(status) => format!("{program} failed with {status}"),
        None => format!("{program} was stopped"),
    };
    let said = command.stderr.to_text() + &command.diverted.to_text();
    let is_error = |line: &&str| {
        ["error", "ERROR", "Assertion"]
            .iter()
            .any(|word| line.contains(word))
    };
    match said
        .lines()
        .find(is_error)
        .or(said.lines().find(|line| !line.trim().is_empty()))
    {
        Some(line) => format!("{what}: {line}"),
        None => what,
    }
}

/// The command's program without its directory.
pub(super) fn program(command: &Executed) -> String {
    let program = &command.argv[0];
    text::name(Path::new(program).file_name().unwrap_or(program))
}
