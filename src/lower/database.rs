//! `compile_commands.json`: one ordinary compiler call per source, batched or not, with real paths.

use crate::base::{Digest, Map, Roots, path};
use crate::graph::{Graph, Verb};
use crate::toolchain::Compiler;
use std::io::{self, Write};

fn json(text: &str) -> String {
    serde_json::to_string(text).expect("text is always JSON")
}

pub fn write_compile_commands(graph: &Graph, roots: &Roots, out: &mut dyn Write) -> io::Result<()> {
    // Most of the file is these, so each is quoted once.
    let mut shared: Map<Digest, String> = Map::default();
    let (directory, mut separator) = (json(roots.build()), "");
    out.write_all(b"[")?;
    for action in graph.actions.iter().filter(|action| action.verb == Verb::Compile) {
        let Some(command) = action.command() else { continue };
        let flags = shared.entry(command.shared.digest()).or_insert_with(|| {
            // It matters only behind the build folder's links, and clangd takes it for an error.
            let flags = command.shared.iter().filter(|flag| *flag != Compiler::HEADERS_AS_FOUND);
            flags.map(|flag| json(&roots.real_text(flag)) + ",").collect()
        });
        for (index, source) in action.inputs.iter().enumerate() {
            let file = json(&roots.real(source));
            // Whoever repeats the command of one file must not overwrite the object of its batch.
            let apart = (action.inputs.len() > 1)
                .then(|| format!("{}.{index}.{}.o", action.name, path::file_name(source)));
            let output = json(apart.as_deref().unwrap_or(&action.name));
            writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
            write!(out, r#"{{"directory":{directory},"file":{file},"output":{output},"#)?;
            write!(out, r#""arguments":[{flags}"-c",{file},"-o",{output}]}}"#)?;
        }
    }
    out.write_all(b"\n]\n")
}
