//! Makes one man page of the command and its subcommands.

use std::io;

use clap::{Arg, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

/// The sections for the subcommands whose flags are their own, and clap's to describe.
const SECTIONS: [&str; 2] = ["litrun lint", "litrun merge"];

pub(super) fn render(command: Command) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let man = Man::new(command.clone().mut_args(described));
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    overview(&command).to_writer(&mut page)?;
    man.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let name = subcommand.get_name();
        if let Some(heading) = SECTIONS.into_iter().find(|it| it.ends_with(name)) {
            let flags = (subcommand.clone().disable_help_flag(true))
                .mut_args(|arg| arg.help_heading(heading));
            Man::new(flags).render_options_section(&mut page)?;
        }
    }
    examples(&command).to_writer(&mut page)?;
    Ok(page)
}

/// clap_mangen gives no aliases, and no description for a flag that `-h` leaves out.
fn described(arg: Arg) -> Arg {
    let mut help = arg.get_help().unwrap_or_default().to_string();
    for alias in arg.get_visible_aliases().unwrap_or_default() {
        help += &format!(" [alias: --{alias}]");
    }
    arg.hide_short_help(false).help(help)
}

fn overview(command: &Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"])
        .text([bold("litrun"), roman(" [OPTIONS] [PATH]...")])
        .control("br", [])
        .text([bold("litrun"), roman(" COMMAND [ARGUMENT]...")])
        .control("SH", ["COMMANDS"]);
    for subcommand in command.get_subcommands() {
        let about = subcommand.get_about().unwrap_or_default();
        roff.control("TP", [])
            .text([bold(subcommand.get_name())])
            .text([roman(about.to_string())]);
    }
    roff
}

fn examples(command: &Command) -> Roff {
    let text = command
        .get_after_long_help()
        .unwrap_or_default()
        .to_string();
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    for line in text.lines().skip(1) {
        match line.trim_start().split_once("  ") {
            Some((example, effect)) => (roff.control("TP", []))
                .text([bold(example)])
                .text([roman(effect.trim_start())]),
            None if line.is_empty() => roff.control("SH", ["NOTES"]),
            None => roff.text([roman(line)]),
        };
    }
    roff
}
