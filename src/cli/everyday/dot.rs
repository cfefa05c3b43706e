//! A diagram in Graphviz's DOT language.

use crate::session::insight::Diagram;

/// Graphviz reads backslashes and HTML's entities inside quotes too.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, "\u{fffd}")
}

pub fn draw(Diagram { nodes, edges }: &Diagram) -> String {
    let mut text =
        String::from("digraph tepui {\n  rankdir=LR\n  node [fontname=\"sans-serif\"]\n");
    for (index, node) in nodes.iter().enumerate() {
        let shape = match node.kind.as_str() {
            "executable" | "link" | "test" => "box, style=bold",
            "library" | "archive" | "compile" => "box",
            "package" | "alias" | "gather" => "ellipse",
            _ => "note",
        };
        let label = format!("{}\\n{}", escape(&node.name), node.kind);
        text += &format!("  {index} [label=\"{label}\", shape={shape}]\n");
    }
    for edge in edges {
        let style = if edge.reach == "private" { " [style=dashed]" } else { "" };
        text += &format!("  {} -> {}{style}\n", edge.from, edge.to);
    }
    text + "}\n"
}
