//! A small use of each attribute that `has_function_attribute` knows.

/// Names, and code in which `%` stands for one of them.
const USES: &[(&str, &str)] = &[
    (
        "artificial cold const constructor deprecated destructor externally_visible flatten hot leaf noclone \
         noinline nothrow pure unused used warn_unused_result weak retain force_align_arg_pointer",
        "#if !__has_attribute(%)\n#error\n#endif\nint probe(void) __attribute__((%));",
    ),
    ("always_inline gnu_inline", "inline __attribute__((%)) int probe(void) { return 0; }"),
    ("malloc returns_nonnull", "void *probe(void) __attribute__((%));"),
    ("noreturn", "void probe(void) __attribute__((%));"),
    ("dllexport dllimport", "#ifndef _WIN32\n#error\n#endif\n__declspec(%) int probe(void);"),
    ("error warning section", "int probe(void) __attribute__((%(\".text.probe\")));"),
    ("aligned", "int probe(void) __attribute__((%(32)));"),
    ("alloc_size", "void *probe(int) __attribute__((%(1)));"),
    (
        "format_arg nonnull null_terminated_string_arg",
        "char *probe(const char *) __attribute__((%(1)));",
    ),
    ("format", "int probe(const char *, ...) __attribute__((%(printf, 1, 2)));"),
    ("sentinel", "int probe(const char *, ...) __attribute__((%));"),
    ("optimize", "__attribute__((%(2))) int probe(void) { return 0; }"),
    ("packed", "struct __attribute__((%)) probe { int member; };"),
    ("vector_size", "typedef int probe __attribute__((%(16)));"),
    ("counted_by", "struct probe { int count; int items[] __attribute__((%(count))); };"),
    ("constructor_priority", "void probe(void) __attribute__((constructor(1000)));"),
    (
        "fallthrough",
        "int probe(int n) { switch (n) { case 0: __attribute__((%)); default: return 1; } }",
    ),
    ("visibility", "int probe(void) __attribute__((%(\"hidden\")));"),
    (
        "weakref",
        "static int probe(void) __attribute__((%(\"other\"))); int use(void) { return probe(); }",
    ),
    ("alias", "int real(void) { return 0; }\nint probe(void) __attribute__((%(\"real\")));"),
    (
        "ifunc",
        "static int real(void) { return 0; }\nint (*choose(void))(void) { return real; }\n\
         int probe(void) __attribute__((%(\"choose\")));",
    ),
];

pub fn code(name: &str) -> Option<String> {
    let body = match name.strip_prefix("visibility:") {
        Some(kind @ ("default" | "hidden" | "internal" | "protected")) => {
            format!("int probe(void) __attribute__((visibility(\"{kind}\")));")
        }
        _ if name == "artificial" => {
            "inline __attribute__((artificial, always_inline)) void probe(void) {}".into()
        }
        _ => USES
            .iter()
            .find(|(names, _)| names.split_whitespace().any(|known| known == name))?
            .1
            .replace('%', name),
    };
    Some(format!(
        "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{body}\n#ifdef __cplusplus\n}}\n#endif"
    ))
}
