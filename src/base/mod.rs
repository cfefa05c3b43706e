//! Plain values that every other module shares. Nothing here touches the system.

pub mod codec;
mod digest;
mod error;
pub mod limits;
mod missing;
pub mod path;
pub mod preprocessor;
mod roots;
pub mod text;

pub use digest::Digest;
pub use error::{Error, ErrorKind, Result, SourceFile, Span};
pub use missing::Missing;
pub use roots::Roots;

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;
