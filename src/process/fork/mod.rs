//! Fork servers: tools that have started up once and wait before `main` to be copied.
//!
//! A call is forked only when the copy is as good as a spawned process. Every doubt is a
//! [`Refusal`], after which the tool's `main` has not run and the caller spawns it.

mod refusal;
mod request;
mod server;
mod startup;
mod vet;
mod wire;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Child, Environment, Spec, loader};
use refusal::Refusal;
use request::Request;
use server::Server;

/// The servers of one run. Dropping it ends them.
#[derive(Default)]
pub(super) struct Servers {
    /// The most recently used comes first.
    recent: Mutex<Vec<Arc<Server>>>,
}

impl Servers {
    pub fn fork(&self, spec: &Spec) -> Result<Child, Refusal> {
        let request = Request::new(spec)?;
        self.server_for(spec)?.fork(request)
    }

    fn server_for(&self, spec: &Spec) -> Result<Arc<Server>, Refusal> {
        // Declared before the lock, so that the wait for its end does not hold up other calls.
        let _evicted;
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let server = match recent.iter().position(|server| server.recipe().suits(spec)) {
            Some(index) => recent.remove(index),
            None => Arc::new(Server::start(Recipe::of(spec))?),
        };
        if recent.len() == MAX_SERVERS {
            _evicted = recent.pop();
        }
        recent.insert(0, Arc::clone(&server));
        Ok(server)
    }
}

/// A busy server holds its own copy of the tool's code, so their number is bounded.
const MAX_SERVERS: usize = 8;

/// Differs for every test, and means nothing to the loader or to start-up code.
const PER_TEST_VARIABLE: &str = "LIT_CURRENT_TESTCASE";

/// How a server is started: everything of a call that may bear on the tool's start-up.
struct Recipe {
    program: PathBuf,
    /// `argv[0]`.
    name: OsString,
    env: Environment,
    cwd: PathBuf,
}

impl Recipe {
    fn of(spec: &Spec) -> Self {
        Self {
            program: spec.program.to_owned(),
            name: spec.argv.first().cloned().unwrap_or_default(),
            env: shared_variables(spec.env)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
            cwd: spec.cwd.to_owned(),
        }
    }

    fn suits(&self, spec: &Spec) -> bool {
        self.program.as_os_str() == spec.program.as_os_str()
            && spec.argv.first() == Some(&self.name)
            && shared_variables(spec.env).eq(&self.env)
            && (self.cwd == spec.cwd || !loader::searches_working_directory(spec.env))
    }
}

fn shared_variables(env: &Environment) -> impl Iterator<Item = (&OsString, &OsString)> {
    env.iter().filter(|(name, _)| *name != PER_TEST_VARIABLE)
}
