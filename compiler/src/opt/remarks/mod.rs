//! Remarks: what the optimizer did to a piece of source, or why it could not.
//!
//! A pass remarks on its own decisions. Checks and allocations can go in many passes, so their fate
//! is found by comparing the module before and after.

mod survey;

use std::fmt::Display;
use std::sync::Mutex;

use rvkit_source::Span;

pub(super) use self::survey::Survey;
use crate::ir::{Function, LoopData, Site};

/// One thing that the optimizer has to say.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub span: Span,
    /// Whether it is about an optimization that was not made.
    pub is_missed: bool,
    pub text: String,
}

/// Where passes leave their remarks. The default one drops them.
#[derive(Debug, Default)]
pub struct Remarks(Option<Mutex<Vec<Remark>>>);

impl Remarks {
    /// One that keeps them if they are `wanted`.
    pub fn new(wanted: bool) -> Remarks {
        Remarks(wanted.then(Mutex::default))
    }

    /// The remarks in source order, each once.
    pub fn finish(self) -> Vec<Remark> {
        let mut all = self.0.and_then(|all| all.into_inner().ok()).unwrap_or_default();
        all.sort();
        all.dedup();
        all
    }

    pub(super) fn are_wanted(&self) -> bool {
        self.0.is_some()
    }

    /// Notes an optimization that was made.
    pub(super) fn done(&self, site: Option<Site>, text: impl Display) {
        self.add(site, false, text);
    }

    /// Notes one that was not, with the reason.
    pub(super) fn missed(&self, site: Option<Site>, text: impl Display) {
        self.add(site, true, text);
    }

    fn add(&self, site: Option<Site>, is_missed: bool, text: impl Display) {
        if let (Some(all), Some(Site { span, .. })) = (&self.0, site) {
            let remark = Remark { span, is_missed, text: text.to_string() };
            all.lock().expect("pushing does not panic").push(remark);
        }
    }
}

/// The source of a loop: that of the test, or the jump, that repeats it.
pub(super) fn loop_site(function: &Function, data: &LoopData) -> Option<Site> {
    data.latches.iter().chain([&data.header]).find_map(|&block| function[block].span)
}
