use crate::support::Fixture;
use crate::{MAIN, answer, each, empty};
use serde_json::Value;

fn edges(graph: &Value) -> Vec<String> {
    let names = each(&graph["nodes"], "name");
    let spell = |edge: &Value| {
        let [from, to] = ["from", "to"].map(|end| names[edge[end].as_u64().unwrap() as usize]);
        format!("{from} {} {to}", edge["reach"].as_str().unwrap())
    };
    let mut edges = Vec::from_iter(graph["edges"].as_array().unwrap().iter().map(spell));
    edges.sort();
    edges
}

#[test]
fn targets_and_actions_are_shown_with_what_they_need() {
    let app = Fixture::new(
        "[executable.app]\nsources = ['main.c']\nuses = ['util', 'mmap']\n\
         [library.util]\nsources = ['util.c']\nprivate.uses = ['settings']\n\
         [config.settings]\nheader = 'config.h'\n[probe.mmap]\nfunction = 'mmap'\n",
    )
    .with("main.c", MAIN)
    .with("util.c", "");
    assert_eq!(edges(&answer(&app, "graph", 0)), ["app public util", "util private settings"]);
    assert_eq!(each(&answer(&app, "graph util", 0)["nodes"], "kind"), ["config", "library"]);
    let actions = edges(&answer(&app, "graph app --actions", 0));
    assert!(actions.contains(&"bin/app order lib/libutil.a".into()), "{actions:?}");
    assert_eq!(app.shell("$TEPUI graph | dot -Tplain | grep -c '^edge.*dashed'"), "1\n");
    assert!(!app.output("bin/app").exists());
    app.tepui("graph utl").exits(2).says("did you mean `util`");
}

#[test]
fn graphviz_shows_any_name_as_it_is() {
    let app = Fixture::new("[library.'a\"] x [\\N&lt;\\']\nkind = 'headers'\n");
    let svg = app.shell("$TEPUI graph | dot -Tsvg");
    assert_eq!(svg.matches("class=\"node\"").count(), 1);
    assert!(svg.contains(r">a&quot;] x [\N&amp;lt;\<"), "{svg}");
}

#[test]
fn a_meson_project_has_one_too() {
    let app = empty().with("main.c", MAIN).with("util.c", "").with(
        "meson.build",
        "project('p', 'c')\nexecutable('app', 'main.c', link_with: static_library('util', 'util.c'))",
    );
    let graph = answer(&app, "graph app", 0);
    assert_eq!((each(&graph["nodes"], "name"), edges(&graph).len()), (vec!["util", "app"], 1));
}
