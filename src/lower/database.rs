//! `compile_commands.json`: one ordinary compiler call per source, batched or not, with real paths.

use crate::base::{Digest, Map, Roots, path};
use crate::graph::{Graph, Verb};
use crate::toolchain::Compiler;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
struct Entry<'a> {
    directory: &'a str,
    file: &'a str,
    output: &'a str,
    arguments: Vec<&'a str>,
}

pub fn write_compile_commands(graph: &Graph, roots: &Roots, out: &mut dyn Write) -> io::Result<()> {
    let mut shared: Map<Digest, Vec<String>> = Map::default();
    let mut separator = "";
    out.write_all(b"[")?;
    for action in graph.actions.iter().filter(|action| action.verb == Verb::Compile) {
        let Some(command) = action.command() else { continue };
        let flags = shared.entry(command.shared.digest()).or_insert_with(|| {
            // It matters only behind the build folder's links, and clangd takes it for an error.
            let flags = command.shared.iter().filter(|flag| *flag != Compiler::HEADERS_AS_FOUND);
            flags.map(|flag| roots.real_text(flag)).collect()
        });
        for (index, source) in action.inputs.iter().enumerate() {
            let file = roots.real(source);
            // Whoever repeats the command of one file must not overwrite the object of its batch.
            let apart = (action.inputs.len() > 1)
                .then(|| format!("{}.{index}.{}.o", action.name, path::file_name(source)));
            let output = apart.as_deref().unwrap_or(&action.name);
            let own = ["-c", &file, "-o", output];
            let arguments = flags.iter().map(String::as_str).chain(own).collect();
            writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
            let entry = Entry { directory: roots.build(), file: &file, output, arguments };
            serde_json::to_writer(&mut *out, &entry)?;
        }
    }
    out.write_all(b"\n]\n")
}
