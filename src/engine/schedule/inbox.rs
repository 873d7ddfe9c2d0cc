//! Carries the workers' events to the thread that reports them, and adds a tick at intervals.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::model::Event;
use crate::process::signals;

const TICK: Duration = Duration::from_millis(100);

/// Waking the reader for each event would take a tenth of a quick test's time. So after this many
/// events in one tick, they are left to gather for [`GATHERING`] whenever none is waiting.
const BUSY: usize = 100;
const GATHERING: Duration = Duration::from_micros(500);

/// Gives the events in the order in which they were sent. It ends once every sender is dropped.
pub(super) struct Inbox {
    receiver: Receiver<Event>,
    next_tick: Instant,
    since_tick: usize,
}

pub(super) fn open() -> (Sender<Event>, Inbox) {
    let (sender, receiver) = mpsc::channel();
    let inbox = Inbox {
        receiver,
        next_tick: Instant::now(),
        since_tick: 0,
    };
    (sender, inbox)
}

impl Inbox {
    fn receive(&self, wait: Duration) -> Result<Event, RecvTimeoutError> {
        if self.since_tick >= BUSY {
            match self.receiver.try_recv() {
                Ok(event) => return Ok(event),
                Err(_) => std::thread::sleep(GATHERING),
            }
        }
        self.receiver.recv_timeout(wait)
    }
}

impl Iterator for Inbox {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let wait = self.next_tick.checked_duration_since(Instant::now());
        match wait.map(|wait| self.receive(wait)) {
            Some(Ok(event)) => {
                signals::note_progress();
                self.since_tick += 1;
                Some(event)
            }
            Some(Err(RecvTimeoutError::Disconnected)) => None,
            None | Some(Err(RecvTimeoutError::Timeout)) => {
                (self.next_tick, self.since_tick) = (Instant::now() + TICK, 0);
                Some(Event::Tick)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_events_arrives_whole_and_in_order() {
        let (sender, inbox) = open();
        let count = 50 * BUSY;
        std::thread::spawn(move || {
            for test in 0..count {
                sender.send(Event::LineStarted { test, line: 1 }).unwrap();
            }
        });
        let tests = inbox.filter_map(|event| match event {
            Event::LineStarted { test, .. } => Some(test),
            _ => None,
        });
        assert!(tests.eq(0..count));
    }
}
