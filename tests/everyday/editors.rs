//! The schemas, completions, man page and compilation database, in the programs that read them.

use crate::support::{Fixture, files_below};
use crate::{ROOT, empty, share_downloads};
use std::path::{Path, PathBuf};

const VALIDATE: &str = "
import json, sys, tomllib, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for file in sys.argv[2:]:
    if not jsonschema.Draft7Validator(schema).is_valid(tomllib.load(open(file, 'rb'))):
        print(file)
";

/// Those of `files` that the schema of `kind` refuses.
fn refused(app: &Fixture, kind: &str, files: &[PathBuf]) -> Vec<PathBuf> {
    app.write("schema.json", app.tepui(&format!("schema {kind}")).succeeds().stdout);
    let run = app.finish(app.program("python3").args(["-c", VALIDATE, "schema.json"]).args(files));
    run.succeeds().stdout.lines().map(PathBuf::from).collect()
}

#[test]
fn the_schemas_accept_every_bundled_file() {
    let of = |folder: &str| {
        let mut files = files_below(&Path::new(ROOT).join(folder));
        files.retain(|file| file.extension().is_some_and(|it| it == "toml"));
        files.retain(|file| !file.ends_with("Cargo.toml"));
        files
    };
    let (settings, recipes) = of("recipes").into_iter().partition(|it| it.ends_with("config.toml"));
    for (kind, files) in
        [("recipe", recipes), ("settings", settings), ("toolchain", of("toolchains"))]
    {
        assert!(!files.is_empty());
        assert_eq!(refused(&empty(), kind, &files), [] as [PathBuf; 0]);
    }
}

#[test]
fn the_schema_refuses_what_tepui_does() {
    let wrong = [
        "[executable.a]\nsource = []",
        "[executable.a]\nsources = 'a.c'",
        "[executable.a]\nsources = [['a.c']]",
        "[executable.a]\nflags.cc = []",
        "[[library.a.add]]\nkind = 'static'",
        "[generate.a]\nstdout = 'a.h'",
        "[test.a]\ntimeout = 'long'",
        "[require]\nthat = 'true'",
        "[binary.a]",
    ];
    let app = empty();
    let files = Vec::from_iter((0..wrong.len()).map(|it| PathBuf::from(format!("{it}.toml"))));
    for (tables, file) in wrong.iter().zip(&files) {
        app.recipe(tables);
        app.tepui("options").exits(2);
        app.write(file.to_str().unwrap(), app.read("tepui.toml"));
    }
    assert_eq!(refused(&app, "recipe", &files), files);
}

#[test]
fn the_schemas_know_the_words_of_each_choice() {
    let app = empty().with("a.c", "");
    let file = [PathBuf::from("tepui.toml")];
    for (table, wrong, right) in [
        ("[library.a]\nsources = ['a.c']\nkind", "'statik'", "'static'"),
        ("[external.a]\nkind", "'meson'", "'make'"),
        ("[option.a]\ntype", "'boool'", "'bool'"),
        ("[module.a]\ndefault", "'on'", "'${\"auto\"}'"),
        ("[profile.debug]\noptimization", "4", "2"),
        ("[embed.a]\nfile = 'a.c'\nexpect.addressing", "'Physical'", "'Logical'"),
    ] {
        app.recipe(&format!("{table} = {wrong}"));
        app.tepui("list").exits(2).says(wrong.trim_matches('\''));
        assert_eq!(refused(&app, "recipe", &file), file);
        app.recipe(&format!("{table} = {right}"));
        assert!(refused(&app, "recipe", &file).is_empty(), "{table}");
    }
    app.write("tepui.toml", "target.endian = 'middle'");
    assert_eq!(refused(&app, "toolchain", &file), file);
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let app = empty().with(
        "complete.sh",
        "source <($TEPUI completions bash)\nCOMP_WORDS=(tepui \"$@\") COMP_CWORD=$#\n\
         _tepui tepui \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\necho \"${COMPREPLY[@]}\"\n",
    );
    let complete = |words: &str| app.shell(&format!("bash complete.sh {words}"));
    assert_eq!(complete("doc"), "doctor\n");
    assert_eq!(complete("test --ju"), "--junit\n");
    assert_eq!(complete("init --recipe n"), "nir\n");
    assert_eq!(complete("build --profile re"), "release\n");
    assert_eq!(complete("--toolchain arm"), "arm-linux-gnueabihf armhf\n");
    let zsh = "$TEPUI completions zsh > _tepui; zsh -n _tepui; head -n1 _tepui";
    assert_eq!(app.shell(zsh), "#compdef tepui\n");
}

#[test]
fn the_man_page_has_every_command_and_no_fault() {
    let app = empty();
    app.write("tepui.1", app.tepui("man").succeeds().stdout);
    let page = app.shell("groff -man -ww -Tascii -P-cbou tepui.1 2> warnings");
    assert_eq!(app.read("warnings"), "");
    let help = app.tepui("--help").succeeds().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = Vec::from_iter(listed.map_while(|line| line.split_whitespace().next()));
    assert!(commands.contains(&"build") && commands.contains(&"watch"));
    for command in commands.iter().filter(|it| **it != "help").chain(&["cache gc"]) {
        assert!(page.contains(&format!("   tepui {command}")), "{command}");
    }
    assert!(page.contains("--junit") && page.contains("--toolchain"));
}

#[test]
fn clangd_understands_nir() {
    let app = empty();
    share_downloads(&app);
    app.tepui("init --recipe nir").succeeds();
    // Generated headers, embedded arrays and C++.
    let sources = ["spirv/nir_load_libclc.c", "glsl_types.cpp"];
    let mesa = app.expand(crate::answer(&app, "fetch", 0)["sources"]["mesa"].as_str().unwrap());
    let sources = sources.map(|source| format!("{mesa}/src/compiler/{source}"));
    app.build(&format!("--plain {}", sources.join(" ")));
    let check = |source: &str| {
        let mut clangd = app.program("clangd-19");
        clangd.args(["--compile-commands-dir=build/native-debug", "--check-lines=1"]);
        app.finish(clangd.arg(format!("--check={source}")))
            .succeeds()
            .says("Compile command from CDB")
            .says("All checks completed, 0 errors");
    };
    check(&sources[0]);
    let manual = include_str!("../../docs/everyday.md");
    let settings = manual.lines().find(|line| line.starts_with("CompileFlags:")).unwrap();
    app.write("../home/.config/clangd/config.yaml", settings);
    check(&sources[1]);
}
