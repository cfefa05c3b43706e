//! No reconfiguring: whatever evaluation or a command depended on is seen when it changes.

use super::{MAIN, project, value, write_build_file};
use crate::support::{BUILD, Fixture};

#[test]
fn a_header_that_is_installed_or_removed_changes_a_check() {
    let fixture = project(
        "has = cc.has_header('extra.h', args: '-I$ROOT/include')
         executable('app', 'main.c', c_args: '-DVALUE=' + (has ? '2' : '1'))",
    )
    .with("main.c", MAIN);
    assert_eq!(value(&fixture, ""), 1);
    fixture.write("../include/extra.h", "");
    assert_eq!(value(&fixture, ""), 2);
    fixture.shell("rm $ROOT/include/extra.h");
    assert_eq!(value(&fixture, ""), 1);
}

#[test]
fn what_a_command_reads_is_seen_without_being_declared() {
    let fixture = project(
        "first = run_command('sh', '-c', 'cat first', check: true).stdout()
         made = custom_target(output: 'made.h', command: ['make.sh', first], capture: true)
         executable('app', 'main.c', made)",
    )
    .with("main.c", format!("#include \"made.h\"\n{MAIN}"))
    .with("first", "1")
    .with("second", "10")
    .with("make.sh", "#!/bin/sh\necho \"#define VALUE ($1 + $(cat \"${0%/*}/second\"))\"\n");
    assert_eq!(value(&fixture, ""), 11);
    fixture.edit_keeping_mtime("first", "1", "2");
    assert_eq!(value(&fixture, ""), 12);
    fixture.edit_keeping_mtime("second", "10", "20");
    assert_eq!(value(&fixture, ""), 22);
}

#[test]
fn a_file_that_is_no_longer_configured_or_generated_is_gone() {
    let main = format!(
        "#if __has_include(\"old.h\")\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n{MAIN}"
    );
    for making in [
        "configure_file(output: 'old.h', configuration: {})",
        "configure_file(output: 'old.h', command: ['touch', '@OUTPUT@'])",
        "run_command('touch', meson.current_build_dir() / 'old.h', check: true)",
        "custom_target(output: 'old.h', command: ['touch', '@OUTPUT@'], build_by_default: true)",
    ] {
        let fixture =
            project(&format!("{making}\nexecutable('app', 'main.c')")).with("main.c", &main);
        assert_eq!(value(&fixture, ""), 1, "{making}");
        write_build_file(&fixture, "executable('app', 'main.c')");
        assert_eq!(value(&fixture, ""), 2, "{making}");
    }
}

#[test]
fn evaluation_sees_the_build_folder_as_in_a_first_build() {
    let fixture = project(
        "fs = import('fs')
         look = [cc.has_header('conf.h', include_directories: '.'), fs.exists(meson.current_build_dir() / 'conf.h')]
         configure_file(output: 'conf.h', configuration: {'N': get_option('n')})
         n = cc.get_define('N', prefix: '#include <conf.h>', include_directories: '.')
         executable('app', 'main.c', c_args: '-DVALUE=' + (true in look ? '99' : n))",
    )
    .with("meson.options", "option('n', type: 'integer', value: 1)")
    .with("main.c", MAIN);
    assert_eq!([value(&fixture, ""), value(&fixture, "-Dn=2"), value(&fixture, "")], [1, 2, 1]);
}

#[test]
fn checks_and_commands_do_not_see_what_the_last_build_made() {
    for making in ["custom_target", "configure_file"] {
        let fixture = project(&format!(
            "seen = [cc.has_header('made.h', include_directories: '.'),
                     run_command('test', '-e', meson.current_build_dir() / 'made.h', check: false).returncode() == 0]
             made = {making}(output: 'made.h', command: ['touch', '@OUTPUT@'])
             executable('app', 'main.c', made, c_args: '-DVALUE=' + (true in seen ? '9' : '1'))"
        ))
        .with("main.c", MAIN);
        assert_eq!(value(&fixture, "--no-cache"), 1);
        fixture.edit("meson.build", "'1'", "'2'");
        fixture.remove(&format!("{BUILD}/.tepui/state"));
        assert_eq!(value(&fixture, "--no-cache"), 2);
    }
}

#[test]
fn a_command_may_add_to_a_configured_file() {
    let fixture = project(
        "conf = configure_file(output: 'conf.h', configuration: {'A': 1})
         run_command('sh', '-c', 'cat more >> $0', conf, check: true)
         assert(cc.has_header('stdio.h'))
         executable('app', 'main.c')",
    )
    .with("more", "#define VALUE (A + 1)\n")
    .with("main.c", format!("#include \"conf.h\"\n{MAIN}"));
    assert_eq!(value(&fixture, ""), 2);
    fixture.edit("more", "1", "2");
    assert_eq!(value(&fixture, ""), 3);
    fixture.edit("main.c", "VALUE", "VALUE + 1");
    assert_eq!(value(&fixture, ""), 4);
}

#[test]
fn folders_and_links_that_a_command_makes_are_there_in_a_new_build_folder() {
    let fixture = project(
        "run_command('mkdir', '-p', meson.current_build_dir() / 'empty', check: true)
         run_command('ln', '-s', 'nowhere', meson.current_build_dir() / 'link', check: true)",
    );
    for folder in ["one", "two"] {
        fixture.build(&format!("-B {folder}"));
        fixture.shell(&format!("test -d {folder}/empty && test -L {folder}/link"));
    }
}

fn layered() -> Fixture {
    project(
        "number = run_command('cat', 'number', check: true).stdout()
         configure_file(input: 'conf.h.in', output: 'conf.h', configuration: {'A': number, 'B': get_option('b')})
         subdir('lib')
         executable('app', 'main.c', link_with: lib)",
    )
    .with("meson.options", "option('b', type: 'integer', value: 0)")
    .with("number", "0")
    .with("conf.h.in", "#define A @A@\n#mesondefine B\n#define C 0\n")
    .with("main.c", "#include \"conf.h\"\nint d(void);\nint main(void) { return A + B + C + d(); }\n")
    .with(
        "lib/meson.build",
        "copy = generator(find_program('cp'), output: '@BASENAME@.c', arguments: ['@INPUT@', '@OUTPUT@'])
         lib = library('d', copy.process('d.in'), version: '1.0', c_args: '-DE=0')",
    )
    .with("lib/d.in", "int d(void) { return 0 + E; }\n")
}

#[test]
fn random_histories_end_as_a_clean_build_does() {
    let (fixture, mut random) = (layered(), fastrand::Rng::with_seed(6));
    let places =
        [("number", ""), ("conf.h.in", "C "), ("lib/d.in", "return "), ("lib/meson.build", "-DE=")];
    let (mut parts, mut option, mut kind) = ([0; 4], 0, "shared");
    fixture.build("");
    for _ in 0..16 {
        let next = random.i32(0..4);
        match random.usize(0..8) {
            part @ 0..4 => {
                let (file, before) = places[part];
                let old = std::mem::replace(&mut parts[part], next);
                fixture.edit_keeping_mtime(
                    file,
                    &format!("{before}{old}"),
                    &format!("{before}{next}"),
                );
            }
            4 => option = next,
            5 => kind = ["shared", "static", "both"][next as usize % 3],
            6 => _ = fixture.shell(&format!("rm -rf {BUILD}/lib")),
            _ => fixture.write(&format!("{BUILD}/conf.h"), "by hand"),
        }
        let arguments = format!("-Db={option} -Ddefault_library={kind}");
        assert_eq!(value(&fixture, &arguments), parts.iter().sum::<i32>() + option);
    }
}

#[test]
fn another_checkout_runs_nothing_but_makes_its_links() {
    let mut fixture = layered();
    fixture.build("");
    fixture.check_out("elsewhere/deeper");
    let again = fixture.build("");
    assert_eq!(
        (again.ran(), again.count("probes")),
        (vec!["lib/libd.so".into(), "lib/libd.so.1".into()], 0)
    );
    fixture.tepui("verify").succeeds();
}

#[test]
fn a_macro_with_a_headers_path_binds_an_object_to_its_folder_only_if_it_keeps_the_path() {
    let fixture = project(
        "made = custom_target(output: 'v.h', command: ['echo', '#define VALUE 0'], capture: true)
         executable('app', 'main.c', 'keeps.c', made, c_args: '-DHEADER=\"@0@\"'.format(made.full_path()))",
    )
    .with("main.c", "#include HEADER\n#include <stdio.h>\nextern char kept[];\nint main(void) { puts(kept); return VALUE; }")
    .with("keeps.c", "char kept[] = HEADER;");
    fixture.build("-B one");
    assert_eq!(fixture.build("-B two").ran(), ["app", "keeps.c"]);
    assert_eq!(fixture.shell("two/app"), "$ROOT/project/two/v.h\n");
}

#[test]
fn clean_removes_all_of_its_own_and_nothing_else() {
    let fixture = layered();
    fixture.write("out/conf.h", "mine");
    fixture.tepui("build -B out").exits(2).says("is in the way");
    assert_eq!(fixture.read("out/conf.h"), "mine");
    fixture.remove("out/conf.h");
    fixture.build("-B out");
    fixture.write("out/lib/notes", "mine");
    fixture.tepui("clean -B out").succeeds();
    assert_eq!(
        fixture.shell("cd out; find . -not -path './.tepui*' | sort"),
        ".\n./lib\n./lib/notes\n"
    );
}

#[test]
fn what_an_earlier_installation_left_in_the_way_is_named() {
    let fixture = project("install_subdir('data', install_dir: '/')").with("data/a/file", "old");
    fixture.shell("ln -s a data/b");
    let install = || fixture.tepui("install --destdir ../stage");
    install().succeeds();
    fixture.shell("rm data/b; mkdir data/b; echo new > data/b/file");
    install().exits(1).says("a link makes").says("stage/data/b/file");
    assert_eq!(fixture.read("../stage/data/a/file"), "old");
    fixture.shell("rm -r data/b data/a/file; mkdir data/a/file");
    install().exits(1).says("stage/data/a/file` is no folder");
    fixture.shell("rm -r data/a; touch data/a");
    install().exits(1).says("stage/data/a` is a folder");
}
