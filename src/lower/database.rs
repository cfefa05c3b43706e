//! `compile_commands.json`: one ordinary compiler call per source, with real paths.

use crate::base::{Digest, Map, Roots};
use crate::graph::{Graph, Verb};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
struct Entry<'a> {
    directory: &'a str,
    file: String,
    output: &'a str,
    arguments: Vec<&'a str>,
}

pub fn write_compile_commands(graph: &Graph, roots: &Roots, out: &mut dyn Write) -> io::Result<()> {
    let mut shared: Map<Digest, Vec<String>> = Map::default();
    let mut separator = "";
    out.write_all(b"[")?;
    for action in graph.actions.iter().filter(|action| action.verb == Verb::Compile) {
        let (Some(command), [source]) = (action.command(), &action.inputs[..]) else { continue };
        let flags = shared
            .entry(command.shared.digest())
            .or_insert_with(|| command.shared.iter().map(|flag| roots.real_text(flag)).collect());
        let file = roots.real(source);
        let own = command.own.iter().map(|word| if **word == **source { &file } else { word });
        let arguments = flags.iter().chain(own).map(String::as_str).collect();
        writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
        serde_json::to_writer(
            &mut *out,
            &Entry {
                directory: roots.build(),
                file: file.clone(),
                output: &action.name,
                arguments,
            },
        )?;
    }
    out.write_all(b"\n]\n")
}
