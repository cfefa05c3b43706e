//! Every kind of table, and the keys that it takes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Project,
    Option,
    Module,
    Source,
    Meson,
    Profile,
    Program,
    Package,
    Probe,
    Require,
    Config,
    Generate,
    External,
    Embed,
    Library,
    Executable,
    Test,
    Install,
}

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    /// An expression without `${}`.
    Condition,
    Bool,
    Integer,
    List,
    /// An array of arrays.
    Lists,
    /// A table whose keys the user chooses.
    Map,
    Table(&'static [Key]),
    /// `[[...add]]` tables.
    Additions,
    Any,
}

use Shape::*;

pub const fn key(name: &'static str, shape: Shape, meaning: &'static str) -> Key {
    Key { name, shape, required: false, meaning }
}

const fn required(name: &'static str, shape: Shape, meaning: &'static str) -> Key {
    Key { name, shape, required: true, meaning }
}

impl Key {
    /// The keys of an `add` table inside a table with `keys`.
    pub(super) fn addable(keys: &[Self]) -> Vec<Self> {
        let fits =
            |key: &&Self| matches!(key.shape, List | Map | Table(_)) || key.name == WHEN.name;
        keys.iter().filter(fits).map(|key| Self { required: false, ..*key }).collect()
    }
}

const WHEN: Key = key("when", Condition, "the condition under which the table counts");
const EACH: Key = key("each", Map, "variables with lists of values; the table repeats for each");
const ADD: Key = key("add", Additions, "conditional additions to the table's lists");
const DIR: Key = key("dir", Text, "the folder that the table's paths start from");
const USES: Key = key("uses", List, "names or patterns of what it needs");
const INCLUDE: Key = key("include", List, "folders to search for headers");
const SYSTEM_INCLUDE: Key = key("system_include", List, "header folders that give no warnings");
const DEFINES: Key = key("defines", List, "macros, as `NAME` or `NAME=VALUE`");
pub const FLAGS: Key = key(
    "flags",
    Table(&[
        key("c", List, "flags for the C compiler"),
        key("cpp", List, "flags for the C++ compiler"),
        key("link", List, "flags for linking"),
    ]),
    "compiler and linker flags",
);
const PUBLIC: Key = key(
    "public",
    Table(&[INCLUDE, SYSTEM_INCLUDE, DEFINES, FLAGS]),
    "settings that also apply to whoever uses it",
);
const MACHINE: Key = key("machine", Text, "`target`, or `build` for what the build itself runs");
const NETWORK: Key = key("network", Bool, "whether it may use the network");
const PRECOMPILE: Key = key("precompile", Text, "`exact`, `always` or `never`");

const REPEATED: &[Key] = &[WHEN, EACH, ADD];

const BINARY: &[Key] = &[
    DIR,
    key("sources", List, "files or patterns to compile"),
    key("exclude", List, "files or patterns to leave out of `sources`"),
    USES,
    key("private", Table(&[USES]), "what it uses without passing headers and settings on"),
    INCLUDE,
    SYSTEM_INCLUDE,
    DEFINES,
    FLAGS,
    PUBLIC,
    key("visibility", Text, "`default`, `hidden` or `protected`"),
    PRECOMPILE,
    key(
        "batch",
        Table(&[
            key("size", Integer, "the most files in one unit"),
            key("groups", Lists, "units that are spelled out, as arrays of files or patterns"),
            key("alone", List, "files or patterns that share no unit"),
            key("undefine", List, "macros to undefine after each file"),
            WHEN,
        ]),
        "which sources compile together as one unit",
    ),
    MACHINE,
];

const INVOCATION: &[Key] = &[
    DIR,
    USES,
    key("env", Map, "variables to set"),
    key("pass_env", List, "variables to pass on from tepui's own environment"),
    key("timeout", Integer, "the seconds after which it is killed; 0 for never"),
];

const PROJECT: &[Key] = &[
    required("name", Text, "the project's name"),
    key("version", Text, "the project's version, in quotes"),
    key("description", Text, "what the project is"),
    key("include", List, "more recipe files"),
    key("default", List, "the targets to build when none is named"),
    PRECOMPILE,
];

const MESON: &[Key] = &[
    key("source", Text, "the folder of a project's first `meson.build`"),
    key("options", Map, "values for its options and for Meson's own"),
    key("programs", Map, "what to take for programs that it looks for"),
    key("pass_env", List, "variables to pass on to its commands"),
];

const OPTION: &[Key] = &[
    WHEN,
    required("type", Text, "`bool`, `string`, `integer`, `choice`, `array` or `feature`"),
    key("default", Any, "the value when `-D` gives none"),
    key("choices", List, "the values that a choice or an array allows"),
    key("min", Integer, "the least integer allowed"),
    key("max", Integer, "the greatest integer allowed"),
    key("description", Text, "what the option does"),
];

const MODULE: &[Key] = &[
    key("default", Text, "`auto`, `enabled` or `disabled`"),
    key("description", Text, "what the module adds"),
    key("checkouts", List, "the `[source]` tables that it needs"),
    key("programs", List, "the `[program]` tables that it needs"),
    key("packages", List, "the `[package]` tables that it needs"),
    key("variables", Map, "the variables that it needs, each with what to set it to"),
];

const SOURCE: &[Key] = &[
    key("path", Text, "a folder"),
    key("clone", Text, "the repository to suggest cloning if that folder is missing"),
    key("file", Text, "the file name of a tar archive"),
    key("sha256", Text, "the archive's checksum"),
    key("urls", List, "where to download the archive"),
    key("git", Text, "a repository"),
    key("rev", Text, "the full hash of a commit"),
];

const PROFILE: &[Key] = &[
    WHEN,
    ADD,
    key("inherits", Text, "the profile to start from"),
    key("optimization", Any, "`0`, `1`, `2`, `3`, `s`, `z` or `g`"),
    key("debug", Bool, "whether to add debug information"),
    key("ndebug", Bool, "whether to define `NDEBUG`"),
    DEFINES,
    FLAGS,
];

const NEEDED: &[Key] = &[
    key("required", Any, "true, false, or a feature option's value"),
    key("hint", Text, "what to tell a user who lacks it"),
];

const PROGRAM: &[Key] = &[
    DIR,
    key("names", List, "names to look for on `PATH`, or paths"),
    key("modules", List, "Python modules that it must be able to import"),
];

const PACKAGE: &[Key] = &[
    key("name", Text, "the name that pkg-config knows"),
    key("version", Text, "limits such as `>= 1.2, < 2`"),
    key("tool", Text, "a program to ask instead of pkg-config, such as `llvm-config`"),
    key("components", List, "the parts of LLVM to link"),
    key("link", Text, "`auto`, `shared` or `static`"),
    MACHINE,
    PUBLIC,
];

const PROBE: &[Key] = &[
    key("function", Text, "a function that must link, or be built into the compiler"),
    key("header", Text, "a header that must compile; or the one to include for the question"),
    key("symbol", Text, "a macro, type, variable or function that must be declared"),
    key("member", Text, "a member that must exist, as `struct name.member`"),
    key("sizeof", Text, "a type whose size is wanted"),
    key("alignment", Text, "a type whose alignment is wanted"),
    key("flag", Text, "a flag that the compiler must accept"),
    key("compiles", Text, "code that must compile"),
    key("links", Text, "a program that must link"),
    key("runs", Text, "a program that must exit with status 0"),
    key("language", Text, "`c` or `cpp`"),
    key("prefix", Text, "code to put first"),
    key("uses", List, "packages whose flags the question needs"),
    MACHINE,
    DEFINES,
    FLAGS,
    PUBLIC,
];

const REQUIRE: &[Key] = &[
    WHEN,
    EACH,
    required("that", Condition, "the condition that must hold"),
    key("message", Text, "the error when it does not"),
    key("hint", Text, "what to try"),
];

const CONFIG: &[Key] = &[
    DIR,
    required("header", Text, "the name of the file to write"),
    key("template", Text, "a file with `@NAME@` and `#mesondefine NAME` to fill in"),
    key("values", Map, "macros: strings, numbers, true or false"),
    key("tokens", Map, "macros whose text is C source"),
    PUBLIC,
];

const GENERATE: &[Key] = &[
    required("command", List, "the program and its arguments"),
    key("stdout", Text, "the file that receives what the command prints"),
    key("outputs", List, "the files that the command writes into `${out}`"),
    key("inputs", List, "files or targets that it needs"),
    NETWORK,
    PUBLIC,
];

const EXTERNAL: &[Key] = &[
    required("kind", Text, "`maven`, `cmake`, `autotools`, `make` or `cargo`"),
    key("program", Text, "what to run instead of `mvn`, `cmake`, `make` or `cargo`"),
    key("args", List, "more arguments for Maven, CMake, `configure`, make or Cargo"),
    key("targets", List, "the goals to ask for"),
    key("outputs", List, "files that it installs into `${out}`; users link the libraries"),
    key("take", Map, "more outputs, each with its file in the project's build tree"),
    key("copy", Bool, "whether CMake or Cargo works on a copy of the sources"),
    key("exclude", List, "files or patterns to leave out of the copy"),
    key("repository", List, "folders with the plug-ins and libraries that Maven needs"),
    NETWORK,
    MACHINE,
    PUBLIC,
];

const EMBED: &[Key] = &[
    DIR,
    required("file", Text, "the file to embed"),
    key("symbol", Text, "the array's name"),
    key("header", Text, "the name of the header that declares it"),
    key("validate", Text, "`spirv` or `none`"),
    key(
        "expect",
        Table(&[
            key("addressing", Text, "the addressing model, such as `Physical64`"),
            key("max_version", Text, "the highest version of SPIR-V, such as `1.2`"),
            key("exports", List, "functions or entry points that it must have"),
        ]),
        "what the SPIR-V module must be like",
    ),
    key("compress", Text, "`zstd` or `none`"),
    key("level", Integer, "the level of compression, from 1 to 22"),
    key("element", Text, "`byte`, or `word` for 32 bits"),
    key("alignment", Integer, "the array's alignment in bytes"),
    key("format", Text, "`c` for an object and a header, or `rust` for a module"),
    USES,
    PUBLIC,
];

const LIBRARY: &[Key] = &[
    key("kind", Text, "`static`, `shared`, `both` or `headers`"),
    key("version", Text, "a shared library's version, such as `1.2.3`"),
    key("soversion", Any, "the version of its interface; by default the first number of `version`"),
];

const TEST: &[Key] = &[
    key("run", Text, "the name of an executable"),
    key("command", List, "a program and its arguments"),
    key("args", List, "more arguments"),
    key("suites", List, "groups that `--suite` selects"),
    key("should_fail", Bool, "whether passing counts as a failure"),
    key("protocol", Text, "`exitcode`, `gtest` or `tap`"),
];
const INSTALL: &[Key] = &[
    DIR,
    key("targets", List, "names or patterns of targets whose files to install"),
    key("files", List, "files or patterns to install"),
    key("exclude", List, "files or patterns to leave out of `files`"),
    key("to", Text, "the folder below the prefix"),
    key(
        "pkg_config",
        Table(&[
            required("name", Text, "the name of the `.pc` file"),
            key("description", Text, "what the libraries are"),
            key("version", Text, "their version; by default the project's"),
            key("include", List, "folders below `include` that users search too"),
        ]),
        "a `.pc` file for the libraries among `targets`",
    ),
];

impl Kind {
    pub const ALL: [Self; 18] = [
        Self::Project,
        Self::Option,
        Self::Module,
        Self::Source,
        Self::Meson,
        Self::Profile,
        Self::Program,
        Self::Package,
        Self::Probe,
        Self::Require,
        Self::Config,
        Self::Generate,
        Self::External,
        Self::Embed,
        Self::Library,
        Self::Executable,
        Self::Test,
        Self::Install,
    ];

    fn describe(self) -> (&'static str, &'static [&'static [Key]]) {
        match self {
            Self::Project => ("project", &[PROJECT]),
            Self::Option => ("option", &[OPTION]),
            Self::Module => ("module", &[MODULE]),
            Self::Source => ("source", &[REPEATED, SOURCE]),
            Self::Meson => ("meson", &[MESON]),
            Self::Profile => ("profile", &[PROFILE]),
            Self::Program => ("program", &[REPEATED, PROGRAM, NEEDED]),
            Self::Package => ("package", &[REPEATED, PACKAGE, NEEDED]),
            Self::Probe => ("probe", &[REPEATED, PROBE]),
            Self::Require => ("require", &[REQUIRE]),
            Self::Config => ("config", &[REPEATED, CONFIG]),
            Self::Generate => ("generate", &[REPEATED, GENERATE, INVOCATION]),
            Self::External => ("external", &[REPEATED, EXTERNAL, INVOCATION]),
            Self::Embed => ("embed", &[REPEATED, EMBED]),
            Self::Library => ("library", &[REPEATED, LIBRARY, BINARY]),
            Self::Executable => ("executable", &[REPEATED, BINARY]),
            Self::Install => ("install", &[REPEATED, INSTALL]),
            Self::Test => ("test", &[REPEATED, TEST, INVOCATION]),
        }
    }

    pub fn name(self) -> &'static str {
        self.describe().0
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn keys(self) -> Vec<Key> {
        self.describe().1.concat()
    }

    /// `kind.name`, as in a table's heading.
    pub fn title(self, name: &str) -> String {
        if name.is_empty() { self.name().to_owned() } else { format!("{}.{name}", self.name()) }
    }
}
