//! Actions that tepui carries out itself, without starting a program.

mod archive;
mod config;
mod embed;
mod spirv;
mod unpack;

pub use archive::write_archive;
pub use config::render_config;
pub use embed::embed;
pub use unpack::unpack;
