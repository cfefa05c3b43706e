// What tepui and its preloaded library agree on. Both include this file.

/// Names the file to which each missing path is appended, with a NUL after it.
pub const LIST_VARIABLE: &core::ffi::CStr = c"TEPUI_MISSING";
/// In the upper half of `faccessat`'s descriptor, which the kernel ignores, this passes the filter.
pub const UNOBSERVED: u32 = 0x7e90_1a1d;
/// Names the folder where the command started. From any other, relative paths would mislead.
pub const FOLDER_VARIABLE: &core::ffi::CStr = c"TEPUI_FOLDER";
