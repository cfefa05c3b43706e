//! The Meson front end, held against real Meson. `scripts/test-slow` runs the ignored tests.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PROJECTS` | Names from `projects.toml`, with commas, in place of the quick ones |
//! | `CASES` | Numbers or whole names of Meson's cases, with commas |
//! | `TEPUI_BINARY` | The tepui to use for projects and cases |
//! | `MESON_WORK` | Where sources, builds and logs are kept. Default: `target/tmp/meson` |

#[path = "../support/mod.rs"]
mod support;

mod cases;
mod compare;
mod comparisons;
mod differential;
mod expected;
mod job;
mod mesa;
mod work;
