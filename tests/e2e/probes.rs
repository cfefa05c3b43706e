//! Each kind of probe, with both compilers.

use crate::support::{BUILD, Fixture};

#[test]
fn every_kind_answers_yes_and_no() {
    let cases = [
        ("function = 'mmap'", "true"),
        ("function = 'no_such_function'", "false"),
        ("function = 'revoke'", "false"),
        ("function = '__builtin_clz'", "true"),
        ("function = '__builtin_nothing'", "false"),
        ("function = 'puts'\nheader = 'stdio.h'", "true"),
        ("function = 'inflate'", "false"),
        ("function = 'inflate'\nuses = ['zlib']", "true"),
        ("function = 'mmap'\nlanguage = 'cpp'", "true"),
        ("function = 'mmap'\nprefix = '#define _GNU_SOURCE'", "true"),
        ("flag = '-Wl,--as-needed'", "true"),
        ("flag = '-Wl,--no-such-flag'", "false"),
        ("header = 'stdio.h'", "true"),
        ("header = 'no/such.h'", "false"),
        ("header = 'vector'\nlanguage = 'cpp'", "true"),
        ("symbol = 'EINVAL'\nheader = 'errno.h'", "true"),
        ("symbol = 'puts'\nheader = 'stdio.h'", "true"),
        ("symbol = 'FILE'\nheader = 'stdio.h'", "true"),
        ("symbol = 'nothing'\nheader = 'stdio.h'", "false"),
        ("symbol = 'struct tm'\nheader = 'time.h'", "true"),
        ("symbol = 'struct nothing'\nheader = 'time.h'", "false"),
        ("member = 'struct tm.tm_year'\nheader = 'time.h'", "true"),
        ("member = 'struct tm.tm_nothing'\nheader = 'time.h'", "false"),
        ("sizeof = 'uint16_t[600]'\nheader = 'stdint.h'", "1200"),
        ("sizeof = 'struct nothing'", "0"),
        ("flag = '-Wall'", "true"),
        ("flag = '-Wno-such-warning'", "false"),
        ("flag = '-fno-such-feature'", "false"),
        ("flag = '-Werror=no-such-warning'", "false"),
        ("compiles = 'int x = N;'\nprefix = '#define N 1'", "true"),
        ("compiles = 'int x = N;'", "false"),
        ("links = 'int main(void) { return 0; }'", "true"),
        ("links = 'int f(void); int main(void) { return f(); }'", "false"),
        ("runs = 'int main(void) { return N; }'\ndefines = ['N=0']", "true"),
        ("runs = 'int main(void) { return 1; }'", "false"),
        ("runs = 'int main(void) { __builtin_trap(); }'", "false"),
        ("header = 'stdio.h'\nwhen = 'probe.p1'", "false"),
    ];
    let probes: String = cases
        .iter()
        .enumerate()
        .map(|(index, (probe, _))| format!("[probe.p{index}]\n{probe}\n"))
        .collect();
    let answers: Vec<_> = (0..cases.len()).map(|index| format!("'${{probe.p{index}}}'")).collect();
    let fixture = Fixture::new(&format!(
        "[package.zlib]\n{probes}[generate.g]\ncommand = ['echo', {}]\nstdout = 'answers'",
        answers.join(",")
    ));
    for toolchain in ["gcc", "clang"] {
        let arguments = format!("--toolchain {toolchain} -B {BUILD}");
        fixture.build(&arguments);
        let answers = fixture.read(&format!("{BUILD}/gen/g/answers"));
        assert_eq!(
            cases.iter().map(|case| case.0).zip(answers.split_whitespace()).collect::<Vec<_>>(),
            cases,
            "{toolchain}"
        );
        fixture.remove("build");
        assert_eq!(fixture.build(&arguments).count("probes"), 0);
    }
}

#[test]
fn used_probe_adds_its_settings_only_if_it_holds() {
    let tables = r#"
        uses = ["has_*"]
        [probe."has_${name}"]
        each.name = ["int", "struct nothing"]
        sizeof = "${name}"
        public.defines = ["SIZE=${value}"]
        [probe.has_flag]
        flag = "-funsigned-char"
    "#;
    assert_eq!(Fixture::app(tables, "#define VALUE SIZE + ((char)-1 > 0)").value(), 5);
}

#[test]
fn program_is_the_first_that_has_the_modules() {
    let fixture = Fixture::new(
        "[program.python]\nnames = ['python3']\nmodules = ['json']\n[generate.g]\ncommand = ['echo', '${program.python}']\nstdout = 'which'",
    );
    fixture.script("../tools/python3", "exit 1");
    fixture.build("");
    assert_eq!(fixture.read(&format!("{BUILD}/gen/g/which")), "/usr/bin/python3\n");
}

#[test]
fn link_probes_hold_under_clang_with_warnings_as_errors() {
    let tables = "[probe.links]\nlinks = 'int main(void) { return 0; }'\n[probe.flag]\nflag = '-Wl,--as-needed'\n[[require]]\nthat = 'probe.links and probe.flag'";
    Fixture::new(tables)
        .with("own.toml", "extends = 'clang'\nflags.c = ['-Werror']")
        .build("--toolchain own.toml");
}
