//! The project that most tests build, and what they ask of a run.

use crate::support::{BUILD, Fixture, Run};

/// A probe, a generator with an import, a library of `parts` sources, and a program. The
/// program's status is `BASE` from `late/base.h`, plus `OFFSET` from `offset.py`.
pub fn project(parts: usize) -> Fixture {
    let fixture = Fixture::new(
        "[probe.stdio]\nheader = 'stdio.h'\n\
         [generate.table]\ncommand = ['python3', 'table.py']\nstdout = 'table.h'\n\
         [library.parts]\nsources = ['parts/*.c']\ninclude = ['early', 'late']\nuses = ['table']\n\
         defines = ['STDIO=${1 if probe.stdio else 0}']\n\
         [executable.app]\nsources = ['main.c']\nuses = ['parts']",
    );
    fixture.write("table.py", "import offset\nprint(f'#define OFFSET {offset.OFFSET}')\n");
    fixture.write("offset.py", "OFFSET = 2\n");
    fixture.write("early/other.h", "");
    fixture.write("late/base.h", "#define BASE 10\n");
    fixture.write("main.c", "int part0(void);\nint main(void) { return part0(); }\n");
    for n in 0..parts {
        let body = format!("int part{n}(void) {{ return BASE + OFFSET + {n}; }}");
        fixture.write(
            &format!("parts/p{n}.c"),
            format!("#include <base.h>\n#include \"table.h\"\n{body}\n"),
        );
    }
    fixture
}

/// Its compiles take long enough that one core cannot do them all before workers get any.
pub fn slow_project(parts: usize) -> Fixture {
    let fixture = project(parts);
    fixture.script("../tools/as", "sleep 0.2; exec /usr/bin/as \"$@\"");
    fixture
}

/// A generator of `size` bytes that do not compress.
pub fn noise(size: usize) -> Fixture {
    Fixture::new(&format!(
        "[generate.noise]\nstdout = 'data'\ncommand = ['python3', '-c', \
         'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes({size}))']"
    ))
}

impl Fixture {
    /// Moves on to another checkout with an empty cache.
    pub fn new_machine(&mut self, name: &str) {
        self.check_out(name);
        self.set("TEPUI_CACHE", &format!("$ROOT/{name}-cache"));
    }

    pub fn status(&self) -> i32 {
        self.program(self.output("bin/app")).status().unwrap().code().unwrap()
    }

    pub fn objects(&self) -> usize {
        crate::support::files_below(&self.path(BUILD).join("obj")).len()
    }

    /// Builds with all objects, and holds the outputs against a clean build.
    #[track_caller]
    pub fn build_exactly(&self, arguments: &str) -> Run {
        let run = self.build(&format!("--remote-objects {arguments}"));
        self.assert_clean("");
        run
    }
}

impl Run {
    /// A number from the `remote` event.
    #[track_caller]
    pub fn remote(&self, name: &str) -> u64 {
        let event = self.events().into_iter().find(|event| event["event"] == "remote");
        event.expect("the server was called")[name].as_u64().unwrap()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.events().into_iter().filter(|event| event["event"] == "warning");
        warnings.map(|event| event["message"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn warns_once(self, text: &str) -> Self {
        let warnings = self.warnings();
        assert!(matches!(&warnings[..], [only] if only.contains(text)), "{warnings:?}");
        self
    }

    #[track_caller]
    pub fn quietly(self) -> Self {
        assert_eq!(self.warnings(), [""; 0]);
        self
    }

    #[track_caller]
    pub fn ran_nothing(self) -> Self {
        assert_eq!((self.ran(), self.count("probes")), (vec![], 0));
        self
    }
}
