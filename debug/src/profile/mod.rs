//! Exact profiles.
