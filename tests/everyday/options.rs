use crate::support::Fixture;
use crate::{answer, each, empty};

#[test]
fn each_value_has_its_choices_and_its_origin() {
    let app = Fixture::new(
        "[option.fast]\ntype = 'bool'\ndescription = 'whether to hurry'\n\
         [option.level]\ntype = 'integer'\n\
         [option.back-end]\ntype = 'choice'\nchoices = ['gl', 'vk']\n\
         [option.parts]\ntype = 'array'\nchoices = ['a', 'b']\n\
         [source.never_fetched]\ngit = 'absent'\nrev = '0123456789012345678901234567890123456789'\n",
    )
    .with(".tepui/config.toml", "[options]\nlevel = 3\nback_end = 'gl'\n")
    .with("board.toml", "\noptions.parts = ['b']\n");
    let shown = app.tepui("options -D back-end=vk --toolchain board.toml").succeeds();
    insta::assert_snapshot!(shown.stdout, @r"
    fast=false  (default)
        whether to hurry
        bool: false, true
    level=3  (.tepui/config.toml:2)
        integer
    back_end=vk  (command line)
        choice: gl, vk
    parts=b  (board.toml:2)
        array: a, b
    ");
    app.tepui("options -D fats=true").exits(2).says("did you mean `fast`");
}

#[test]
fn a_meson_project_that_cannot_be_built_shows_them_too() {
    let app = empty()
        .with("meson.build", "project('p',\n  default_options: ['b=y', 'werror=true'])\ndependency('absent').get_variable('x')\n")
        .with(
            "meson.options",
            "option('a', type: 'feature')\noption('b', type: 'combo', choices: ['x', 'y'])\n\
             option('c', type: 'string')\noption('old', type: 'string', deprecated: 'c')\n",
        );
    let describe = |arguments: &str, name: &str| {
        let all = &answer(&app, arguments, 0)["options"];
        let option = &all[each(all, "name").iter().position(|it| *it == name).unwrap()];
        ["value", "type", "choices", "origin"]
            .map(|key| option[key].to_string())
            .join(" ")
            .replace('"', "")
    };
    assert_eq!(describe("options", "b"), "y choice [x,y] $ROOT/project/meson.build:2");
    assert_eq!(describe("options", "werror"), "true bool [false,true] $ROOT/project/meson.build:2");
    assert_eq!(describe("options", "a"), "auto feature [enabled,disabled,auto] default");
    assert_eq!(describe("options -D old=z", "c"), "z string [] command line");
    assert!(describe("options --profile release", "buildtype").ends_with("] profile"));
    app.tepui("options -D b=z").exits(2).says("option `b` cannot be `z`");
    app.recipe("[meson]\noptions.b = 'x'\n[option.own]\ntype = 'string'\n");
    assert_eq!(describe("options", "b"), "x choice [x,y] $ROOT/project/tepui.toml:5");
    assert_eq!(describe("options -D own=1", "own"), "1 string [] command line");
}

#[test]
fn a_toolchains_extension_may_be_in_upper_case() {
    let app = Fixture::new("[option.level]\ntype = 'integer'\ndefault = 1\n")
        .with("own.TOML", "extends = 'native'\noptions.level = 2\n");
    app.tepui("options --toolchain own.TOML").succeeds().says("level=2");
}
