//! A pipeline timing model.
