//! The command line.

use crate::session::{RemoteRequest, Request, parse_cache_limit};
use crate::spirv::{Expected, Version};
use crate::sys::host;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;

/// A fast, never stale build tool for graphics drivers.
#[derive(Parser)]
#[command(name = "tepui", version, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

impl Arguments {
    /// Of a repeated flag, clap keeps only the values on one side of the subcommand. So the
    /// subcommand moves to the front.
    pub fn read() -> Self {
        let mut words = host::arguments();
        let ends_with_subcommand = |&at: &usize| {
            let mut command = Self::command().ignore_errors(true);
            command.find_subcommand(&words[at]).is_some()
                && command
                    .try_get_matches_from_mut(&words[..=at])
                    .is_ok_and(|found| found.subcommand().is_some())
        };
        if words.get(1).is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"))
            && let Some(at) = (2..words.len()).find(ends_with_subcommand)
        {
            words[1..=at].rotate_right(1);
        }
        Self::parse_from(words)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Build targets, or the objects of source files
    Build {
        /// Default: the recipe's default targets
        targets: Vec<String>,
    },
    /// Build and run tests
    Test {
        /// Names or patterns. Default: all tests
        names: Vec<String>,
        /// Run only the tests in this suite; may be repeated
        #[arg(long, value_name = "SUITE")]
        suite: Vec<String>,
        /// List the tests instead of running them
        #[arg(long)]
        list: bool,
        /// Run only part I of N. A test's part depends on its name alone
        #[arg(long, value_name = "I/N", value_parser = shard)]
        shard: Option<(u64, u64)>,
        /// Write the results as JUnit XML
        #[arg(long, value_name = "FILE")]
        junit: Option<String>,
        /// Run each test N times
        #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=100_000))]
        repeat: u32,
        /// A command to run each test under, such as "valgrind --error-exitcode=9"
        #[arg(long, value_name = "COMMAND", value_parser = words)]
        wrapper: Option<Words>,
        /// Multiply every timeout; 0 switches them off
        #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = factor)]
        timeout_multiplier: f64,
    },
    /// Build and install what the recipe's install tables name
    Install {
        /// Default: /usr/local, or Meson's option of this name
        #[arg(long, value_name = "DIR")]
        prefix: Option<String>,
        /// The folder for libraries, below the prefix. Default: lib, or Meson's option of this name
        #[arg(long, value_name = "DIR")]
        libdir: Option<String>,
        /// A folder to put the whole tree in. Default: DESTDIR
        #[arg(long, value_name = "DIR")]
        destdir: Option<String>,
        /// Remove debug information and needless symbols
        #[arg(long)]
        strip: bool,
    },
    /// Build twice without the cache, under varied conditions, and compare the outputs
    Verify {
        /// Default: the recipe's default targets
        targets: Vec<String>,
        /// Build once, and compare with a statement that --provenance wrote
        #[arg(long, value_name = "FILE")]
        against: Option<String>,
    },
    /// Build an executable and run it
    Run {
        target: String,
        /// Arguments for the executable
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Say why a target or file would be built now, or why it was last time
    Why {
        #[arg(value_name = "TARGET|FILE")]
        target: String,
    },
    /// Download and unpack the recipe's pinned sources
    Fetch,
    /// List the recipe's targets, tests and options
    List,
    /// Remove what tepui created in the build folder
    Clean,
    /// Turn a file into an object that defines one array, and a header that declares it
    Embed(Embed),
    /// Look into a SPIR-V module
    #[command(subcommand)]
    Spirv(Spirv),
    /// Find the sources of a target that cannot share a batch, and print what to declare
    Batch {
        target: String,
        /// The most files in one batch. Default: as declared, or 16
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
        size: Option<u32>,
    },
    /// Write a recipe that builds targets of a Meson project without its build files
    #[cfg(feature = "meson")]
    Import {
        /// Targets and tests. Default: the default targets, and all tests
        targets: Vec<String>,
        /// The file to create. Default: stdout
        #[arg(short, long, value_name = "FILE")]
        output: Option<String>,
    },
    /// Look after the cache
    #[command(subcommand)]
    Cache(Cache),
    /// What a remote worker runs
    #[command(hide = true)]
    Worker,
    #[command(flatten)]
    Everyday(super::everyday::Command),
}

#[derive(Subcommand)]
pub enum Spirv {
    /// Report what a module declares
    Info { file: String },
}

#[derive(Subcommand)]
pub enum Cache {
    /// Show what the cache holds
    Stats,
    /// Remove the least recently used entries until the cache is within its limit
    Gc,
    /// Read everything, and drop what is corrupt
    Verify,
    /// Write the results that the build folder was made from to one file
    Export { file: String },
    /// Add the results in such a file to the cache
    Import { file: String },
}

#[derive(Args)]
pub struct Embed {
    pub file: String,
    /// The object or Rust module to write. Default: the symbol and `.o` or `.rs`
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<String>,
    /// The header to write. Default: the object's name with `.h`
    #[arg(long, value_name = "FILE")]
    pub header: Option<String>,
    /// The array's name. Default: made from the file's name
    #[arg(long, value_name = "NAME")]
    pub symbol: Option<String>,
    #[arg(long, value_enum, default_value = "none")]
    pub compress: Compression,
    /// The level of compression, from 1 to 22. Default: 3
    #[arg(long, value_name = "N")]
    pub level: Option<i64>,
    #[arg(long, value_enum, default_value = "byte")]
    pub element: Element,
    /// Default: 16
    #[arg(long, value_name = "BYTES")]
    pub alignment: Option<i64>,
    #[arg(long, value_enum, default_value = "c")]
    pub format: Format,
    /// The addressing model that the module must have
    #[arg(long, value_name = "MODEL", value_parser = Expected::ADDRESSING)]
    pub addressing: Option<String>,
    /// The highest version of SPIR-V to accept
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| Version::parse(text).ok_or("write it as in `1.2`"))]
    pub max_version: Option<Version>,
    /// A function or entry point that the module must have; may be repeated
    #[arg(long = "export", value_name = "NAME")]
    pub exports: Vec<String>,
    /// Default: `spirv` if the file's name ends in `.spv`
    #[arg(long, value_enum)]
    pub validate: Option<Validation>,
    /// Any object for the machine to embed for. Default: this machine
    #[arg(long, value_name = "OBJECT")]
    pub like: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Compression {
    None,
    Zstd,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Element {
    Byte,
    /// 32 bits
    Word,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// An object and a header
    C,
    /// A module and a file with its data
    Rust,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Validation {
    None,
    Spirv,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Look for the recipe from DIR upward
    #[arg(short = 'C', global = true, value_name = "DIR")]
    start: Option<String>,
    /// The build folder. Default: build/<toolchain>-<profile> beside the recipe
    #[arg(short = 'B', global = true, value_name = "DIR")]
    build_folder: Option<String>,
    /// Set an option of the recipe
    #[arg(short = 'D', global = true, value_name = "NAME=VALUE", value_parser = pair)]
    options: Vec<(String, String)>,
    /// debug (the default), debugoptimized, release, minsize, asan, ubsan, tsan, or one of the recipe's; may be repeated
    #[arg(long = "profile", global = true, value_name = "PROFILE")]
    profiles: Vec<String>,
    /// native (the default), another bundled one, or a file; may be repeated
    #[arg(long = "toolchain", global = true, value_name = "TOOLCHAIN")]
    toolchains: Vec<String>,
    /// The toolchain for tools that the build runs. Default: native
    #[arg(long, global = true, value_name = "TOOLCHAIN")]
    build_toolchain: Option<String>,
    /// Describe the build's sources, tools and outputs in FILE, as SLSA provenance
    #[arg(long, global = true, value_name = "FILE")]
    provenance: Option<String>,
    /// Use a checkout in place of a pinned source
    #[arg(long = "source", global = true, value_name = "NAME=DIR", value_parser = pair)]
    sources: Vec<(String, String)>,
    /// Run at most N actions at once. Default: one for each core
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// After a failure, build what does not depend on it
    #[arg(short, long, global = true)]
    keep_going: bool,
    /// Show what is out of date and why, and build nothing
    #[arg(short = 'n', long, global = true)]
    dry_run: bool,
    /// Show each command, and the output of tests that pass
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// The cache's folder. Default: TEPUI_CACHE, or tepui in the user's cache folder
    #[arg(long, global = true, value_name = "DIR")]
    cache: Option<String>,
    /// The size to keep the cache under. Default: TEPUI_CACHE_LIMIT, or 10G
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_cache_limit)]
    cache_limit: Option<u64>,
    /// Neither read nor write cached results
    #[arg(long, global = true)]
    no_cache: bool,
    /// Make one ordinary compiler call per file, without precompiled headers or batches
    #[arg(long, global = true)]
    plain: bool,
    /// Download nothing
    #[arg(long, global = true)]
    offline: bool,
    /// Print events as JSON lines on stdout
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Args)]
#[command(next_help_heading = "Remote server")]
struct Remote {
    /// Read the cache of a Remote Execution API server: grpc[s]://HOST:PORT[/INSTANCE]
    #[arg(long, global = true, value_name = "URL")]
    remote: Option<String>,
    /// Also send results to its cache
    #[arg(long, global = true)]
    remote_write: bool,
    /// Also run compiles and generators on its workers
    #[arg(long, global = true)]
    remote_exec: bool,
    /// Download even the objects that no action here needs
    #[arg(long, global = true)]
    remote_objects: bool,
    /// Have at most N actions on workers at once. Default: 32
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    remote_jobs: Option<u16>,
    /// Give the server up once it has cost this much time. Default: 10
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u16).range(1..))]
    remote_timeout: Option<u16>,
    /// A property that workers must have; may be repeated
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = pair)]
    remote_platform: Vec<(String, String)>,
    /// The certificate authority to trust. Default: the system's
    #[arg(long, global = true, value_name = "FILE")]
    remote_ca: Option<String>,
    /// This client's certificate
    #[arg(long, global = true, value_name = "FILE")]
    remote_cert: Option<String>,
    /// This client's key
    #[arg(long, global = true, value_name = "FILE")]
    remote_key: Option<String>,
}

impl From<Remote> for RemoteRequest {
    fn from(flags: Remote) -> Self {
        Self {
            url: flags.remote,
            write: flags.remote_write,
            exec: flags.remote_exec,
            objects: flags.remote_objects,
            jobs: flags.remote_jobs,
            timeout: flags.remote_timeout,
            platform: flags.remote_platform,
            ca: flags.remote_ca,
            cert: flags.remote_cert,
            key: flags.remote_key,
            program: Some(host::OWN_PROGRAM.into()),
        }
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

#[derive(Clone)]
pub struct Words(pub Vec<String>);

fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("it has an unclosed quote")
}

fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    numbers
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or("expected a part from 1 to N, `/` and N")
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|factor| (0.0..1e9).contains(factor))
        .ok_or("expected a number from 0 up")
}

impl From<Common> for Request {
    fn from(common: Common) -> Self {
        Self {
            start: common.start,
            build_folder: common.build_folder,
            options: common.options,
            profiles: common.profiles,
            toolchains: common.toolchains,
            build_toolchain: common.build_toolchain,
            provenance: common.provenance,
            sources: common.sources,
            jobs: common.jobs.map(usize::from),
            cache: common.cache,
            cache_limit: common.cache_limit,
            no_cache: common.no_cache,
            plain: common.plain,
            offline: common.offline,
            keep_going: common.keep_going,
            dry_run: common.dry_run,
            remote: common.remote.into(),
        }
    }
}
