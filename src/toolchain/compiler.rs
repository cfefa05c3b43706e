//! A compiler that was found and asked what it is. GCC and Clang share most spellings.

use crate::base::{Map, Roots, Set};
use crate::graph::{Command, Style, Words};
use crate::model::{Language, Profile, Settings};

#[derive(Clone, Debug)]
pub struct Compiler {
    /// Its absolute path and first arguments.
    pub program: Vec<String>,
    pub identity: Identity,
    /// The toolchain's flags for this language.
    pub flags: Vec<String>,
    /// This machine's header folders, which `flags` keep a cross compiler out of.
    pub hidden: Vec<String>,
    environment: Words,
    unkeyed: Words,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub clang: bool,
    pub version: String,
    pub arch: &'static str,
    pub os: &'static str,
    pub pointer_size: u32,
    pub big_endian: bool,
    /// Whether ARM code passes floating-point numbers in their own registers.
    pub hard_float: bool,
}

const ARCHITECTURES: [(&str, &str); 10] = [
    ("__x86_64__", "x86_64"),
    ("__i386__", "x86"),
    ("__aarch64__", "aarch64"),
    ("__arm__", "arm"),
    ("__riscv", "riscv"),
    ("__powerpc64__", "ppc64"),
    ("__powerpc__", "ppc"),
    ("__s390x__", "s390x"),
    ("__loongarch64", "loongarch64"),
    ("__mips__", "mips"),
];

const SYSTEMS: [(&str, &str); 4] = [
    ("__ANDROID__", "android"),
    ("__linux__", "linux"),
    ("_WIN32", "windows"),
    ("__FreeBSD__", "freebsd"),
];

impl Identity {
    /// The arguments that make a compiler print its predefined macros and its header folders.
    pub fn question(language: Language) -> [&'static str; 6] {
        ["-x", language.option(), "-E", "-dM", "-Wp,-v", "-"]
    }

    pub(super) fn knows(arch: &str) -> bool {
        ARCHITECTURES.iter().any(|(_, known)| arch.starts_with(known))
    }

    /// `None` unless the macros are GCC's or Clang's.
    pub fn from_macros(text: &str) -> Option<Self> {
        let macros: Map<&str, &str> = text
            .lines()
            .filter_map(|line| line.strip_prefix("#define ")?.split_once(' '))
            .collect();
        let first = |table: &[(&str, &'static str)]| {
            table
                .iter()
                .find(|(name, _)| macros.contains_key(name))
                .map_or("unknown", |found| found.1)
        };
        let clang = macros.contains_key("__clang__");
        let version = match clang {
            true => ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"],
            false => ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"],
        };
        let version: Option<Vec<&str>> =
            version.iter().map(|name| macros.get(name).copied()).collect();
        let pointer_size = macros.get("__SIZEOF_POINTER__")?.parse().ok()?;
        let arch = match (first(&ARCHITECTURES), pointer_size) {
            ("riscv", 8) => "riscv64",
            ("riscv", _) => "riscv32",
            ("mips", 8) => "mips64",
            (arch, _) => arch,
        };
        let big_endian = macros.get("__BYTE_ORDER__") == Some(&"__ORDER_BIG_ENDIAN__");
        Some(Self {
            clang,
            version: version?.join("."),
            arch,
            os: first(&SYSTEMS),
            pointer_size,
            big_endian,
            hard_float: macros.contains_key("__ARM_PCS_VFP"),
        })
    }

    pub fn family(&self) -> &'static str {
        if self.clang { "clang" } else { "gcc" }
    }
}

impl Language {
    /// What follows `-x`.
    pub fn option(self) -> &'static str {
        ["c", "c++"][self as usize]
    }
}

impl Compiler {
    /// Otherwise GCC swaps a system header's path for the real one when that is shorter.
    pub const HEADERS_AS_FOUND: &str = "-fno-canonical-system-headers";

    pub fn new(
        program: Vec<String>,
        identity: Identity,
        flags: Vec<String>,
        environment: Words,
        roots: &Roots,
    ) -> Self {
        let hide_build_folder = match identity.clang {
            true => "-fdebug-compilation-dir=.".to_owned(),
            false => format!("-fdebug-prefix-map={}=.", roots.build()),
        };
        let unkeyed = ["-fdiagnostics-color=always".into(), "-pipe".into(), hide_build_folder];
        Self {
            program,
            identity,
            flags,
            hidden: Vec::new(),
            environment,
            unkeyed: unkeyed.into_iter().collect(),
        }
    }

    /// A call of this compiler with `flags`, to which an action adds its files.
    pub fn command(&self, flags: impl IntoIterator<Item = String>) -> Command {
        let style =
            Style::Tool { program_words: self.program.len(), unkeyed: self.unkeyed.clone() };
        Command::new(
            self.program.iter().cloned().chain(flags).collect(),
            self.environment.clone(),
            style,
        )
    }

    /// With `-flto` GCC keeps its working folder in the object, whatever prefix is mapped. It
    /// believes `PWD` if that leads to the same folder, so this gives it a name without the path.
    pub fn command_without_folder(&self, mut flags: Vec<String>) -> Command {
        const HERE: &str = "/proc/self/cwd";
        flags.push(format!("-fdebug-prefix-map={HERE}=."));
        let environment = self.environment.iter().cloned().chain([format!("PWD={HERE}")]).collect();
        Command { environment, ..self.command(flags) }
    }

    /// Lets GCC collect garbage less often in C++, for time at the price of memory. The flag is in
    /// no key, so it must not reach the object, as it would through debug information.
    pub fn spend_memory(&self, command: &mut Command) {
        const SELDOM: &str = "--param=ggc-min-heapsize=2097152";
        let records_flags = |flag: &str| {
            ["-g", "-flto", "-frecord", "@", "-specs", "--specs"]
                .iter()
                .any(|start| flag.starts_with(start))
        };
        let is_safe = !self.identity.clang && !command.words().any(records_flags);
        if let (true, Style::Tool { unkeyed, .. }) = (is_safe, &mut command.style) {
            *unkeyed = unkeyed.iter().cloned().chain([SELDOM.into()]).collect();
        }
    }

    /// What comes before a target's own settings, which can therefore override it.
    pub fn base_flags(&self, profile: &Profile, language: Language) -> Vec<String> {
        let mut flags = vec![format!("-O{}", profile.optimization)];
        flags.extend(profile.debug.then(|| "-g".into()));
        flags.extend(profile.ndebug.then(|| "-DNDEBUG".into()));
        flags.extend(self.path_flags());
        flags.extend(Self::spell(&[], &[&profile.settings], language));
        flags
    }

    /// Makes `__FILE__` and debug information name a file from its project or source.
    pub fn path_flags(&self) -> Vec<String> {
        let maps =
            [Roots::PROJECT, Roots::SOURCES].map(|link| format!("-ffile-prefix-map={link}/="));
        let as_found = (!self.identity.clang).then(|| Self::HEADERS_AS_FOUND.into());
        maps.into_iter().chain(as_found).collect()
    }

    /// `-Wl,` would split an option at its commas.
    pub fn linker_option(option: &str) -> Vec<String> {
        if option.contains(',') {
            vec!["-Xlinker".into(), option.into()]
        } else {
            vec![format!("-Wl,{option}")]
        }
    }

    /// The header folders of `searched`, then the macros and flags of `applied`.
    pub fn spell(searched: &[&Settings], applied: &[&Settings], language: Language) -> Vec<String> {
        let mut seen = Set::default();
        let mut flags = Vec::new();
        for folder in searched.iter().flat_map(|settings| &settings.include) {
            flags.extend(seen.insert(folder).then(|| format!("-I{folder}")));
        }
        for folder in searched.iter().flat_map(|settings| &settings.system_include) {
            flags.extend(["-isystem".into(), folder.clone()]);
        }
        for settings in applied {
            flags.extend(settings.defines.iter().map(|define| format!("-D{define}")));
            flags.extend(settings.flags.compile[language].iter().cloned());
        }
        flags
    }
}
