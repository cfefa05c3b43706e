//! The commands around a build: starting a project, looking into it, and serving editors and shells.

mod distributions;
mod doctor;
mod dot;
mod init;
mod manual;
mod options;
mod page;
mod trace;
mod watch;

use super::report::Reporter;
use crate::base::{Error, Result, Roots, path};
use crate::events::Event;
use crate::recipe::json_schema;
use crate::resolve::words;
use crate::session::insight::SETTINGS_KEYS;
use crate::session::{Request, Session};
use crate::sys::fs;
use crate::toolchain;
use clap::{Subcommand, ValueEnum};
use serde_json::json;

#[derive(Subcommand)]
pub enum Command {
    /// Write a recipe for the sources in this folder
    Init {
        /// Write a bundled recipe instead
        #[arg(long, value_enum)]
        recipe: Option<init::Bundled>,
    },
    /// Show each option's value, its choices, and where the value comes from
    Options,
    /// List all that the build needs and this machine lacks
    Doctor,
    /// Build and test, and do so again whenever a file is saved
    Watch(watch::Arguments),
    /// Print what needs what, in Graphviz's DOT language
    Graph {
        /// Default: the recipe's default targets
        targets: Vec<String>,
        /// Show each compile, link and other action instead of targets
        #[arg(long)]
        actions: bool,
    },
    /// Write a web page and a Perfetto trace about the latest build that did anything
    Report {
        /// The page. Default: .tepui/report.html in the build folder
        #[arg(short, long, value_name = "FILE")]
        output: Option<String>,
        /// The trace. Default: .tepui/trace.json in the build folder
        #[arg(long, value_name = "FILE")]
        trace: Option<String>,
    },
    /// Print the JSON Schema of a kind of file
    Schema {
        #[arg(value_enum, default_value = "recipe")]
        file: Document,
    },
    /// Print a script that makes a shell complete tepui's commands and flags
    Completions {
        #[arg(value_enum)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Document {
    Recipe,
    Toolchain,
    Settings,
}

/// The same for every spelling of a file, which need not exist yet.
fn destination(file: &str) -> String {
    fs::canonical(file).unwrap_or_else(|_| {
        let folder = fs::canonical(&path::join(".", path::parent(file)));
        folder.map_or(file.into(), |folder| path::join(&folder, path::file_name(file)))
    })
}

/// Gives the exit status.
pub fn run(command: Command, request: &Request, reporter: &Reporter) -> Result<u8> {
    let listener = |event: &Event| reporter.report(event);
    let session = || Session::new(request.clone(), &listener);
    let print =
        |event: &str, text: String| reporter.answer(event, json!({ "text": text }), || text);
    match command {
        Command::Init { recipe } => init::run(recipe, request, reporter)?,
        Command::Options => {
            let all = session()?.options()?;
            reporter.answer("options", json!({ "options": all }), || options::describe(&all));
        }
        Command::Doctor => return Ok(doctor::answer(&session()?.diagnose()?, reporter)),
        Command::Watch(arguments) => match watch::run(arguments, request, reporter)? {},
        Command::Graph { targets, actions } => {
            let diagram = session()?.diagram(&targets, actions)?;
            reporter.answer("graph", json!(diagram), || dot::draw(&diagram));
        }
        Command::Report { output, trace } => {
            let report = session()?.report()?;
            let usual = |name: &str| path::join(&path::join(&report.folder, Roots::PRIVATE), name);
            let page = output.unwrap_or_else(|| usual("report.html"));
            let trace = trace.unwrap_or_else(|| usual("trace.json"));
            if destination(&page) == destination(&trace) {
                let error =
                    Error::invalid(format!("the page and the trace cannot both be `{page}`"));
                return Err(error.hint("give `-o` and `--trace` a file each"));
            }
            if !request.dry_run {
                fs::write_output(&page, page::write(&report).as_bytes())?;
                fs::write_output(&trace, trace::write(&report).as_bytes())?;
            }
            reporter.answer("report", json!({ "page": page, "trace": trace }), || {
                let verb = if request.dry_run { "would write " } else { "" };
                format!("{verb}page   {page}\n{verb}trace  {trace}\n")
            });
        }
        Command::Schema { file } => {
            let schema = match file {
                Document::Recipe => json_schema::of_recipe(words::of_key),
                Document::Toolchain => {
                    let choices = [("target.endian", toolchain::BYTE_ORDERS)];
                    json_schema::of_file("tepui toolchain", toolchain::KEYS, &choices)
                }
                Document::Settings => json_schema::of_file("tepui settings", SETTINGS_KEYS, &[]),
            };
            reporter.answer("schema", json!({ "schema": schema }), || format!("{schema:#}\n"));
        }
        Command::Completions { shell } => print("completions", manual::completions(shell)),
        Command::Man => print("man", manual::man_page()),
    }
    Ok(0)
}
