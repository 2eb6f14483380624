//! The record of what the outside world answered, which makes a run repeatable without it.
//!
//! Requests to the host are numbered. One that has been made before gets its recorded answer and
//! performs no I/O. The usual answer, success with nothing to say, takes no room, so a million
//! writes cost nothing.

use std::collections::VecDeque;

use super::Served;
use super::errno::Errno;

/// What the host answered: bytes, a number as bytes, or nothing at all.
pub(super) type Reply = Result<Vec<u8>, Errno>;

/// How many requests a run has made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position(u64);

/// Whether the bytes of a reply were taken from standard input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Stdin,
    Elsewhere,
}

#[derive(Debug)]
struct Entry {
    request: Position,
    origin: Origin,
    reply: Reply,
}

impl Entry {
    fn bytes(&self) -> usize {
        size_of::<Entry>() + self.reply.as_ref().map_or(0, Vec::len)
    }
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    entries: VecDeque<Entry>,
    position: Position,
    /// The first request that has never been made.
    frontier: Position,
    bytes: usize,
}

impl Journal {
    /// The answer to the next request: the recorded one, or else that of `live`.
    /// A request that stops the run is not counted, and will be made again.
    #[inline]
    pub fn ask(
        &mut self,
        origin: Origin,
        live: impl FnOnce() -> Result<Reply, Served>,
    ) -> Result<Reply, Served> {
        let request = self.position;
        let reply = if request < self.frontier {
            self.recorded(request)
        } else {
            let reply = live()?;
            if !reply.as_ref().is_ok_and(Vec::is_empty) {
                let entry = Entry { request, origin, reply: reply.clone() };
                self.bytes += entry.bytes();
                self.entries.push_back(entry);
            }
            self.frontier.0 += 1;
            reply
        };
        self.position.0 += 1;
        Ok(reply)
    }

    fn recorded(&self, request: Position) -> Reply {
        match self.entries.binary_search_by_key(&request, |entry| entry.request) {
            Ok(index) => self.entries[index].reply.clone(),
            Err(_) => Ok(Vec::new()),
        }
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn seek(&mut self, position: Position) {
        self.position = position;
    }

    /// Drops every answer from here on, and returns the standard input that they had consumed.
    pub fn discard_future(&mut self) -> Vec<u8> {
        self.frontier = self.position;
        let mut unread = Vec::new();
        for entry in self.entries.drain(self.first_future_entry()..) {
            self.bytes -= entry.bytes();
            if let (Origin::Stdin, Ok(bytes)) = (entry.origin, entry.reply) {
                unread.extend(bytes);
            }
        }
        unread
    }

    /// Drops every answer before here.
    pub fn forget_past(&mut self) {
        let forgotten = self.entries.drain(..self.first_future_entry());
        self.bytes -= forgotten.map(|entry| entry.bytes()).sum::<usize>();
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn first_future_entry(&self) -> usize {
        self.entries.partition_point(|entry| entry.request < self.position)
    }
}
