//! Reads what the preprocessors of GCC and Clang print.

/// The file and the flags of a line such as `# 12 "a.h" 1 3`.
pub fn line_marker(line: &str) -> Option<(&str, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    number.parse::<u32>().ok().and(rest.rsplit_once('"'))
}

/// The folders that `-v` lists: first those only for `"a.h"`, then those for `<a.h>` too.
pub fn searched_folders(log: &str) -> Option<[Vec<&str>; 2]> {
    let (_, rest) = log.split_once("#include \"...\" search starts here:")?;
    let (quoted, rest) = rest.split_once("#include <...> search starts here:")?;
    let (angled, _) = rest.split_once("End of search list.")?;
    Some([quoted, angled].map(|list| list.lines().filter_map(|l| l.strip_prefix(' ')).collect()))
}
