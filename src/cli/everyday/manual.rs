//! Shell completions and the man page, both made from the definition of the command line.

use crate::cli::arguments::Arguments;
use crate::resolve::words;
use crate::toolchain;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use std::io::{self, Write};

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

const SYNOPSIS: &str = ".SH SYNOPSIS\n.B tepui\n.I COMMAND\n.RI [ OPTIONS ]\n";

const CLOSING: &str = ".SH EXIT STATUS
0 for success; 1 if an action or a test failed; 2 if the command line, the recipe or one of its
inputs is wrong; 130 if interrupted.
.SH FILES
.TP
.I tepui.toml
The recipe: the nearest at or above the current folder. Failing that, the folder's meson.build.
.TP
.IR .tepui/config.toml \", \" ~/.config/tepui/config.toml
Settings.
";

pub fn completions(shell: Shell) -> String {
    // Only here, since these flags take other values too.
    let offer = |command: Command, flag: &str, values: Vec<&'static str>| {
        command.mut_arg(flag, |flag| flag.value_parser(values))
    };
    let mut command = offer(Arguments::command(), "profiles", words::builtin_profiles());
    // The other shells would then stop offering files.
    if shell == Shell::Bash {
        for flag in ["toolchains", "build_toolchain"] {
            command = offer(command, flag, toolchain::bundled_names().collect());
        }
    }
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tepui", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn render(command: &Command, sections: &[Section]) -> String {
    let (man, mut text) = (Man::new(command.clone()), Vec::new());
    for section in sections {
        section(&man, &mut text).expect("a vector takes any bytes");
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// One page with every command in it, where clap_mangen would refer to a page for each.
pub fn man_page() -> String {
    let tepui = Arguments::command();
    let opening = render(&tepui, &[Man::render_title, Man::render_name_section]);
    let options = render(&tepui, &[Man::render_options_section]);
    let commands = commands_of(&tepui, "tepui");
    format!("{opening}{SYNOPSIS}.SH COMMANDS\n{commands}{options}{CLOSING}")
}

fn commands_of(parent: &Command, words: &str) -> String {
    let describe = |command: &Command| {
        let words = format!("{words} {}", command.get_name());
        if command.has_subcommands() {
            return commands_of(command, &words);
        }
        let command = command.clone().bin_name(&words).disable_help_flag(true);
        let sections = [
            Man::render_synopsis_section as Section,
            Man::render_description_section,
            Man::render_options_section,
        ];
        let text = render(&command, &sections);
        let lines = text.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
        lines.fold(format!(".SS \"{words}\"\n"), |all, line| all + line + "\n")
    };
    parent.get_subcommands().map(describe).collect()
}
