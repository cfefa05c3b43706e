//! A recipe around a Meson project.

use crate::support::Fixture;

fn around(tables: &str) -> Fixture {
    Fixture::new(&format!("[option.base]\ntype = 'integer'\n[meson]\nsource = 'lib'\noptions = {{ n = '${{option.base + 1}}' }}\n{tables}"))
        .with(
            "lib/meson.build",
            "project('lib', 'c')
             made = custom_target(output: 'n.h', command: ['echo', '#define N @0@'.format(get_option('n'))], capture: true)
             inner = static_library('inner', 'inner.c')
             lib = library('twice', 'twice.c', made, link_with: inner, install: true,
                           dependencies: meson.get_compiler('c').find_library('m'))
             twice_dep = declare_dependency(link_with: lib, sources: made, include_directories: '.')",
        )
        .with("lib/meson.options", "option('n', type: 'integer', value: 0)")
        .with("lib/twice.h", "#include \"n.h\"\nint twice(int);\n")
        .with("lib/inner.c", "int two(void) { return 2; }\n")
        .with("lib/twice.c", "#include <math.h>\nint two(void);\nint twice(int n) { return two() * cbrt(n * n * n + 0.5); }\n")
        .with("main.c", "#include \"twice.h\"\nint main(void) { return twice(N); }\n")
}

#[test]
fn its_own_targets_use_a_library_or_a_dependency_by_name() {
    for used in ["twice", "twice_dep"] {
        let fixture = around(&format!("[executable.app]\nsources = ['main.c']\nuses = ['{used}']"));
        assert_eq!(fixture.value_with(""), 2);
        assert_eq!(fixture.value_with("-Dbase=2 -Ddefault_library=static"), 6);
        assert_eq!(fixture.value_with("-Dbase=2 -Dn=5"), 10);
    }
}

#[test]
fn both_are_installed_together_and_find_each_other() {
    let fixture = around(
        "[executable.app]\nsources = ['main.c']\nuses = ['twice']\n[install.app]\ntargets = ['app']",
    );
    fixture.tepui("install --destdir stage").succeeds();
    fixture.remove("build");
    assert_eq!(fixture.shell("stage/usr/local/bin/app || echo $?"), "2\n");
}

#[test]
fn only_the_variables_that_it_names_reach_commands() {
    let mut fixture = Fixture::new("[meson]\npass_env = ['WANTED']\nprograms = { shell = 'sh' }")
        .with("meson.build", "project('p')\nmessage(run_command('shell', '-c', 'echo [$WANTED$SECRET]', check: true).stdout())");
    fixture.set("SECRET", "hunter2");
    for wanted in ["one", "two"] {
        fixture.set("WANTED", wanted);
        fixture.tepui("build").succeeds().says(&format!("[{wanted}]"));
    }
}
