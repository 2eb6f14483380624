//! All that rvkit's page decides. The TypeScript in `page/` only lays out what this crate answers.
//!
//! The page makes [`calls`], each a name with a request and a reply in JSON. It has three instances
//! of the module: one on its own thread for what must be at hand at once (colouring, completion,
//! help, saving), one in a worker for [`building`], and one in a worker for the [`session`].

#![cfg_attr(not(target_family = "wasm"), allow(dead_code, reason = "only a page calls it"))]

/// Declares types that the page sees, and from which `page/protocol.ts` is written.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

mod assist;
#[cfg(target_family = "wasm")]
mod boundary;
mod building;
mod calls;
mod catalog;
mod project;
mod saved;
mod session;
mod settings;
mod text;
