//! The flags that run tests under valgrind, or for coverage.

use std::ffi::OsString;

use clap::Args;

/// Memcheck, silent but for errors, on every process below bash. An error is a failing status.
const VALGRIND: &str =
    "valgrind -q --tool=memcheck --trace-children=yes --run-libc-freeres=no --error-exitcode=123";

#[derive(Args)]
#[command(next_help_heading = "Instrumenting")]
pub(super) struct InstrumentArgs {
    /// Give each RUN line an LLVM_PROFILE_FILE of its own
    #[arg(long)]
    pub per_test_coverage: bool,
    /// Run the tests of suites for bash under valgrind
    #[arg(long)]
    vg: bool,
    /// With --vg, count leaks as errors
    #[arg(long)]
    vg_leak: bool,
    /// With --vg, one more argument for valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    vg_arg: Vec<OsString>,
}

impl InstrumentArgs {
    /// What bash is started under; empty without `--vg`.
    pub fn bash_wrapper(&self) -> Vec<OsString> {
        let leaks = if self.vg_leak {
            "--leak-check=full"
        } else {
            "--leak-check=no"
        };
        let words = VALGRIND.split(' ').chain([leaks]).map(OsString::from);
        words
            .chain(self.vg_arg.iter().cloned())
            .filter(|_| self.vg)
            .collect()
    }

    pub fn features(&self) -> Vec<String> {
        let features = [(self.vg, "valgrind"), (self.vg && self.vg_leak, "vg_leak")];
        features
            .iter()
            .filter(|(is_on, _)| *is_on)
            .map(|&(_, name)| name.into())
            .collect()
    }

    /// The same flags, for a lit that reads configs or runs tests.
    pub fn for_lit(&self) -> impl Iterator<Item = OsString> + '_ {
        let switches = [
            (self.per_test_coverage, "--per-test-coverage"),
            (self.vg, "--vg"),
            (self.vg_leak, "--vg-leak"),
        ];
        let switches = switches.into_iter().filter(|(is_on, _)| *is_on);
        let args = self
            .vg_arg
            .iter()
            .map(|arg| OsString::from_iter(["--vg-arg=".as_ref(), &**arg]));
        switches.map(|(_, flag)| flag.into()).chain(args)
    }
}
