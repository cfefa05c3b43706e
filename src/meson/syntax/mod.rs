//! Reads the text of a Meson file into a tree. It evaluates nothing.

pub mod ast;
mod lexer;
mod parser;
mod strings;
#[cfg(test)]
mod tests;

pub use ast::Block;
pub use parser::parse;
pub use strings::{is_name, placeholder};
