//! The flags under which a precompiled header is known to change nothing.
//!
//! This is a list of what is allowed, so an unknown flag means a plain compile. Notably absent are
//! `-g3` and `-include`, which show the order of inclusion, and `-flto`, profiling and
//! sanitizers, which put the compiler's internal numbering or location tables into the object.

const PREFIXES: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-O",
    "-std=",
    "-m",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot/",
    "--sysroot=",
    "--target=",
    "-stdlib=",
    "-gdwarf-",
];

const WHOLE: &[&str] = &[
    "-g",
    "-g0",
    "-g1",
    "-g2",
    "-ggdb",
    "-w",
    "-pthread",
    "-pipe",
    "-pedantic",
    "-pedantic-errors",
    "-ansi",
    "-nostdinc",
    "-Qunused-arguments",
];

/// What follows `-f` or `-fno-`, up to any `=`.
const FEATURES: &str = "PIC PIE pic pie visibility visibility-inlines-hidden common function-sections \
    data-sections math-errno trapping-math fast-math finite-math-only signed-zeros rounding-math \
    fp-contract excess-precision strict-aliasing strict-overflow wrapv signed-char unsigned-char \
    omit-frame-pointer stack-protector stack-protector-strong stack-protector-all \
    stack-clash-protection cf-protection plt semantic-interposition exceptions rtti \
    asynchronous-unwind-tables unwind-tables lifetime-dse threadsafe-statics builtin inline \
    unroll-loops tree-vectorize delete-null-pointer-checks file-prefix-map debug-prefix-map \
    macro-prefix-map canonical-system-headers diagnostics-color max-errors tls-model";

pub fn allows_flags(flags: &[String]) -> bool {
    let mut words = flags.iter().map(String::as_str);
    while let Some(flag) = words.next() {
        if ["-I", "-D", "-U", "-isystem", "-iquote", "-idirafter"].contains(&flag) {
            words.next();
        } else if !is_allowed(flag) {
            return false;
        }
    }
    true
}

fn is_allowed(flag: &str) -> bool {
    if let Some(feature) = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f")) {
        return FEATURES.split(' ').any(|known| Some(known) == feature.split('=').next());
    }
    // `-Wp,` hands the preprocessor anything at all, but distributions use it for macros.
    let is_warning = flag.starts_with("-W")
        && (!flag.starts_with("-Wp,")
            || flag
                .split(',')
                .skip(1)
                .all(|part| part.starts_with("-D") || part.starts_with("-U")));
    flag != "-I-"
        && (is_warning
            || WHOLE.contains(&flag)
            || PREFIXES.iter().any(|prefix| flag.starts_with(prefix)))
}
