//! Fork servers: tools that have started up once and wait before `main` to be copied.
//!
//! A call is forked only when the copy is as good as a spawned process. Every doubt is a
//! [`Refusal`], after which the tool's `main` has not run and the caller spawns it.

mod files;
mod inspect;
mod recipe;
mod refusal;
mod request;
mod server;
mod startup;
mod vet;
mod wire;

use std::sync::{Arc, Mutex, PoisonError};

use super::child::Child;
use super::spec::Spec;
use recipe::Recipe;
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
    pub fn fork(&self, spec: &Spec, should_stop: &dyn Fn() -> bool) -> Result<Child, Refusal> {
        let request = Request::new(spec, should_stop)?;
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
