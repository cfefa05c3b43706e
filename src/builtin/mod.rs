//! Actions that tepui carries out itself, without starting a program.

mod archive;
mod config;
mod embed;

mod unpack;

pub use archive::write_archive;
pub use config::render_config;
pub use embed::{Model, pack, wrap};
pub use unpack::unpack;
