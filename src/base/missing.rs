//! What an error says is not installed, so that `doctor` can name its packages.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    Program(String),
    /// By the name that pkg-config knows.
    Package(String),
    /// A Python that can import all of these.
    Modules(Vec<String>),
}
