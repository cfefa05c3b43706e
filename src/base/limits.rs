//! The largest inputs that tepui accepts. `docs/guarantees.md` lists them for users.

/// One recipe, toolchain or settings file.
pub const RECIPE_BYTES: u64 = 64 << 20;
/// Files in one recipe.
pub const RECIPE_FILES: usize = 10_000;
/// Tables and `add` entries that `each` may produce in one recipe.
pub const EXPANSIONS: usize = 1_000_000;
/// The text of one expression.
pub const EXPRESSION_BYTES: usize = 4096;
/// Steps that one expression may take.
pub const EXPRESSION_STEPS: u64 = 100_000;
/// The value of one expression, in bytes of text plus items.
pub const VALUE_SIZE: usize = 4 << 20;
/// The values of all expressions in one recipe.
pub const RECIPE_VALUE_SIZE: usize = 512 << 20;
/// One download, and what one archive unpacks to.
pub const UNPACKED_BYTES: u64 = 8 << 30;
/// Entries in one archive.
pub const UNPACKED_ENTRIES: usize = 1_000_000;
/// One embedded file.
pub const EMBED_BYTES: u64 = 1 << 30;
/// What is read of a probe's answer.
pub const CAPTURED_BYTES: u64 = 256 << 20;
/// What is kept of one action's messages.
pub const LOG_BYTES: usize = 16 << 20;
/// Brackets and blocks inside one another in a Meson file, and arrays and dicts in one value.
pub const MESON_NESTING: usize = 64;
/// One Meson string.
pub const MESON_STRING_BYTES: usize = 16 << 20;
/// Items in one Meson range, array or dict. Nested ones count, and so does every 32 bytes of text.
pub const MESON_ITEMS: usize = 1_000_000;
/// Statements and turns of loops in one Meson file. Work on a large value counts as several.
pub const MESON_STEPS: usize = 4_000_000;
/// Meson build files that call each other, through `subdir` and subprojects.
pub const MESON_FILES_DEEP: usize = 40;
/// Meson libraries, dependencies or generators of which each takes the one before.
pub const MESON_CHAIN: usize = 500;
